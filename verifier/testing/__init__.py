"""Testing on generated inputs, for whole programs and for regions alike: sizes, values and rounding."""
