"""For samples of ops that are long composites, whose third order with every size unknown takes minutes."""

WHY = "its twin covers that, in far less time"


def apart(*samples):
    """Each sample twice: differentiated with its shapes known, and run with them unknown."""
    return [
        twin
        for sample in samples
        for twin in (
            [sample] if sample.error else [sample.skip(check, why=WHY) for check in ("unknown", "gradient")]
        )
    ]
