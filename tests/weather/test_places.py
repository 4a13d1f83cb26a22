from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_core import HandrailError
from handrail_weather.geo.place import Place
from handrail_weather.geo.places import locate, with_state
from handrail_weather.render.phrases import place_notes
from tests.support.clients import call


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("cedar rapids iowa", "Cedar Rapids, IA"),
        ("  CEDAR  RAPIDS,IA, U.S.A. ", "Cedar Rapids, IA"),
        ("Cedar Rapids, IA 52401-1234", "Cedar Rapids, IA"),
        ("02134", "Allston, MA"),
        ("St. Paul, MN", "Saint Paul, MN"),
        ("Saint Louis", "St. Louis, MO"),
        ("L.A.", "Los Angeles, CA"),
        ("Baton Rouge LA", "Baton Rouge, LA"),
        ("Washington DC", "Washington, DC"),
        ("Washington, D.C.", "Washington, DC"),
        ("New York", "New York City, NY"),
        ("new york new york", "New York City, NY"),
        ("coeur d’alene", "Coeur d'Alene, ID"),
        ("Canon City, Colo.", "Cañon City, CO"),
        ("Winston Salem", "Winston-Salem, NC"),
        ("Charleston West Virginia", "Charleston, WV"),
        ("Indiana, PA", "Indiana, PA"),
        ("Port Washington NY", "Port Washington, NY"),
        ("Hagatna, Guam", "Hagåtña, GU"),
        ("41.97801, -91.67", "41.978,-91.67"),
        ("41.978° N, 91.67° W", "41.978,-91.67"),
        ("(28, \N{MINUS SIGN}90)", "28,-90"),
        ("Cedar Rapids, Linn County, Iowa", "Cedar Rapids, IA"),
        ("downtown Seattle", "Seattle, WA"),
        ("Town of Norton, MA", "Norton, MA"),
        ("Boston 02134", "Allston, MA"),
        ("Boise, Idaho, United States.", "Boise, ID"),
        ("Lake, Michigan", "Lake, MI"),
        ("Salt Lake", "Salt Lake, UT"),
        ("Yosemite KY", "Yosemite, KY"),
        ("Mount Rainier", "Mount Rainier (summit), WA"),
        ("Mount Rainier, MD", "Mount Rainier, MD"),
        ("Mount Shasta, CA", "Mount Shasta, CA"),
        ("the Bay Area", "Bay Area, CA"),
        ("Yosemite", "Yosemite National Park, CA"),
        ("Yellowstone, WY", "Yellowstone National Park, ID/MT/WY"),
        ("Lake Tahoe, Nevada", "Lake Tahoe, CA/NV"),
        ("Maui", "Maui, HI"),
        ("Cape Cod", "Cape Cod, MA"),
        ("ORD", "Chicago O'Hare International Airport (ORD), IL"),
        ("Ord, NE", "Ord, NE"),
        ("jfk", "John F Kennedy International Airport (JFK), NY"),
        ("KDEN", "Denver International Airport (DEN), CO"),
        ("Denver Intl", "Denver International Airport (DEN), CO"),
        ("Reagan National Airport", "Ronald Reagan Washington Ntl Airport (DCA), DC"),
        ("Key West", "Key West, FL"),  # Its airport's code is KEYW.
        ("Sugarloaf", "Sugarloaf, ME"),
        ("Love Field", "Dallas Love Field (DAL), TX"),
        ("Vancouver, WA", "Vancouver, WA"),
        ("Kona", "Kailua-Kona, HI"),
        ("Cedar Point", "Cedar Point, OH"),
        ("Cedar Point, NC", "Cedar Point, NC"),
        ("zion np", "Zion National Park, UT"),
        ("Yellowstone Park", "Yellowstone National Park, ID/MT/WY"),
        ("Poconos", "The Poconos, PA"),
        ("Fenway Park, Boston, MA", "Fenway Park, MA"),
        ("Central Park NYC", "Central Park, NY"),
        ("Universal Studios Orlando", "Universal Orlando, FL"),
        ("mt washington nh", "Mount Washington (summit), NH"),
        ("Logan Airport", "General Edward Lawrence Logan International Airport (BOS), MA"),
        ("Loveland", "Loveland, CO"),
        ("Organ Pipe", "Organ Pipe Cactus National Monument, AZ"),
        ("Lake Washington", "Lake Washington, WA"),
        ("Fairport, NY", "Fairport, NY"),
        ("Ocala", "Ocala, FL"),  # A part of a forest's name does not compete with a town.
        ("West New York", "West New York, NJ"),
        ("zip 52401", "Cedar Rapids, IA"),
        ("1 Main St, Cedar Rapids, IA 52401", "Cedar Rapids, IA"),
    ],
)
def test_places_as_people_type_them(text, name):
    assert locate(text, None, None).name == name


@pytest.mark.parametrize("text", ["Barrow, AK", "99723"])
def test_a_vast_zip_code_stands_at_its_town(text):
    assert locate(text, None, None).kilometres_to(71.29, -156.79) < 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Springfield", "could be: Springfield, MO .*Springfield, MA"),
        ("Iowa", "Iowa is a state"),
        ("Seatle", "Did you mean: Seattle, WA"),
        ("Seattle, OR", "Did you mean: Seattle, WA"),
        ("Pittsburg PA", "Did you mean: Pittsburgh, PA"),
        ("lake michigan", "is a marine area"),
        ("Lake Louise", "(?s)Canada is outside.*Lake Louise, AK"),
        ("Fenway Park, Denver", "Did you mean|(?i:give latitude and longitude)"),
        ("Greenwood Speedway", "(?i)give latitude and longitude"),  # Two towns in Indiana.
        ("South Beach, FL", r"could be: .*\(27\.59.*\(25\.78"),
        ("Tulsa Park", "(?i)give latitude and longitude"),
        ("Paris, France", "Paris, France is outside the United States"),
        ("paris france", "Paris, France is outside the United States"),
        ("Giverny, France", "France is outside the United States"),
        ("Toronto", "(?s)Toronto, Canada is outside.*Toronto, OH"),
        ("Montreal", "Canada is outside"),
        ("Whistler", "Canada is outside"),
        ("Whistler, BC", "Canada is outside"),
        ("Vancouver", "(?s)Canada is outside.*Vancouver, WA"),
        ("Linn County, Iowa", "(?i)give latitude and longitude"),
        ("Mount Nowhere", "(?i)give latitude and longitude"),
        ("Paris, France 75001", "is in Addison, TX"),
        ("Portland, ME 97201", "is in Portland, OR"),
        ("2134", "five digits"),
        ("-122.3, 47.6", "latitude comes first"),
        ("00000", "no US ZIP code"),
    ],
)
def test_no_guess_is_made_in_silence(text, message):
    with pytest.raises(HandrailError, match=message):
        locate(text, None, None)


@pytest.mark.parametrize("place", ["Cedar Rapids", "Cedar Rapids, Iowa", "52401"])
def test_a_state_may_be_given_beside_a_place_that_has_one(place):
    assert locate(with_state(place, "IA"), None, None).name == "Cedar Rapids, IA"


def test_a_town_is_on_its_own_island():
    assert locate("Vieques, PR", None, None).kilometres_to(18.13, -65.44) < 10


def test_the_far_largest_is_taken_and_the_others_are_kept():
    portland = locate("Portland", None, None)
    assert (portland.name, portland.namesakes[0].name) == ("Portland, OR", "Portland, ME")


def test_a_small_town_is_never_taken_in_silence():
    assert "table lacks" in place_notes(locate("Truth or Consequences", None, None))[-1]
    assert "Ord, NE" in place_notes(locate("ORD", None, None))[0]
    assert place_notes(locate("Central Park, WA", None, None)) == []


@given(st.text(max_size=30))
def test_any_text_is_a_place_or_a_clear_error(text):
    with suppress(HandrailError):
        assert locate(text, None, None).name


@given(st.floats(-90, 90), st.floats(-180, 180))
def test_coordinates_have_four_decimals_at_most(latitude, longitude):
    written = Place(latitude, longitude).coordinates.split(",")
    assert [float(number) for number in written] == [round(latitude, 4), round(longitude, 4)]
    assert all("e" not in number and len(number.partition(".")[2]) <= 4 for number in written)


@pytest.mark.anyio
async def test_find_place_lists_the_largest_first(client):
    rows = (await call(client, "find_place", place="Kansas City")).splitlines()
    assert [row.split("|")[0] for row in rows] == ["place", "Kansas City, MO", "Kansas City, KS"]
