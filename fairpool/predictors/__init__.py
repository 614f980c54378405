"""From anyone's model to its predictions, and to its coefficients where it has them.

No other library is imported here: a model is known by its methods and attributes.
"""
