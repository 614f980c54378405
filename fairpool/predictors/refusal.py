"""The error for a model that training rows cannot certify."""

HOLD_OUT_ADVICE = (
    "Audit it on rows that played no part in training it: "
    "fairpool.audit(model, test=(X_test, y_test, groups_test))."
)


class NeedsHeldOutRowsError(TypeError, ValueError):
    """Its one argument is the reason. The message adds the way that stays open."""

    @property
    def reason(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        return f"{self.reason} {HOLD_OUT_ADVICE}"
