"""The checker of the course's exercises. It is installed with the library, so that a notebook
works wherever it is opened.

`exercises` has the answers and the usual slips, `comparing` says what is wrong with an answer, and
`marking` prints the result.
"""

from viz.course.marking import check

__all__ = ["check"]
