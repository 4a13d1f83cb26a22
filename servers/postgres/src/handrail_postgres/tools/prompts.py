"""Prompts that lead the model through two common jobs."""

from handrail_core import Server


def register(server: Server) -> None:
    """Add the prompts to the server."""

    @server.prompt()
    def answer_question(question: str) -> str:
        """Answer a question from the data, and show the SQL."""
        return (
            f"Answer this from the database: {question}\n\n"
            "Call describe_schema, then again with the tables that matter, to see their values."
            " Aggregate in SQL rather than reading rows. Check that no join multiplies rows, and"
            " mind NULLs and the time zone. Give the answer, the SQL, and what you assumed."
        )

    @server.prompt()
    def speed_up_query(sql: str) -> str:
        """Find why a query is slow, and test the remedies without changing anything."""
        return (
            f"Make this query faster:\n\n{sql}\n\n"
            "Call explain_query with analyze=true, and describe_schema for the tables in the costly"
            " nodes. Try rewrites, and check that they return the same rows. Try indexes with"
            " hypothetical_indexes. Report the cause, each remedy with its cost before and after,"
            " and the statements for an administrator to run."
        )
