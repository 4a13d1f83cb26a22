"""Turns results into the text of replies. Nothing here touches the disk."""
