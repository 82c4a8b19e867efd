"""Hypothesis strategies for JSON, weighted towards what formats get wrong."""

from hypothesis import strategies as st

AWKWARD = ["No", "off", "12:30", "1e3", "0o7", "~", "", " a", "a \n", "\n\na", "\ud83d!", "<<"]
texts = st.text(max_size=12) | st.text("a \n\r\t\0#:-\x85\u2028\ufeff灯") | st.sampled_from(AWKWARD)
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=12,
)
