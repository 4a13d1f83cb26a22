# What these tests need. scripts/test sources this, after scripts/setup.sh.
# shellcheck shell=bash
need git git git

# A Windows Python with the pinned packages, under Debian's Wine, in $HANDRAIL_TOOLS/wine.
make_windows_python() {
    local folder="$HANDRAIL_TOOLS/wine" stamp
    local drive="$folder/prefix/drive_c"
    local windows=(--python-platform x86_64-pc-windows-msvc --python-version 3.12)
    stamp=$(cat constraints.txt tests/platforms/needs.sh | sha256sum)
    { have wine && have x86_64-w64-mingw32-ld; } || apt_install wine wine64 binutils-mingw-w64-x86-64
    [ "$(cat "$folder/.stamp" 2>/dev/null)" != "$stamp" ] || return 0
    echo "Installing: a Windows Python under Wine" >&2

    if [ ! -e "$drive/python/python.exe" ]; then
        mkdir -p "$folder"
        WINEPREFIX="$folder/prefix" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' \
            unshare -n sh -c 'wine wineboot -i && wine winecfg -v win10; wineserver -w' >/dev/null 2>&1
        # Wine deletes a link's target in place of the link, and these lead into the home folder.
        find "$drive/users" -type l -delete
        # Wine 8 lacks the library from which Rust takes random numbers. This one forwards to another.
        printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/random.def"
        x86_64-w64-mingw32-as /dev/null -o "$folder/empty.o"
        x86_64-w64-mingw32-ld --shared -e 0 "$folder/empty.o" "$folder/random.def" \
            -o "$drive/windows/system32/bcryptprimitives.dll"
        micromamba create -q -y --platform win-64 -c conda-forge -p "$drive/node" nodejs=20 >/dev/null
        micromamba create -q -y --platform win-64 -c conda-forge -p "$drive/python" python=3.12 >/dev/null
        rm -rf "$drive/python/lib"  # what micromamba put in the place that Linux would use
        rm "$drive/python/DLLs/_wmi.pyd"  # Wine's WMI crashes, and Python does without
    fi

    # The wheels are kept, so that `handrail install` can be tested with no network.
    rm -rf "$folder/wheels" "$drive/python/Lib/site-packages"
    { uv pip compile -q --no-deps --no-annotate "${windows[@]}" constraints.txt; echo pip==26.0; echo uv==0.14.0; } |
        grep -v -e '^mypy' -e '^ruff' >"$folder/requirements.txt"
    uvx -q pip download -q --no-deps --only-binary :all: --platform win_amd64 --python-version 3.12 \
        -r "$folder/requirements.txt" -d "$folder/wheels"
    uv pip install -q --no-deps "${windows[@]}" --target "$drive/python/Lib/site-packages" "$folder"/wheels/*
    mkdir -p "$drive/python/Scripts"
    find "$drive/python/Lib/site-packages" -name 'uv*.exe' -exec cp {} "$drive/python/Scripts" \;
    # Wine 8 cannot tell a process who its parent is.
    echo 'import os; os.getppid = lambda: 4' >"$drive/python/Lib/site-packages/sitecustomize.py"
    echo "$stamp" >"$folder/.stamp"
}

if [ -n "${HANDRAIL_TOOLS:-}" ] && have apt-get; then
    need_postgres
    need_chromium
    need_outside_checkers  # the fake of GitHub is held to its description
    { have fusermount && have_file '/usr/lib/*/libfuse.so.2'; } || apt_install fuse libfuse2
    make_windows_python
fi
