"""The cues that experiments share: hints, given answers, and the wrong values that they point to."""
