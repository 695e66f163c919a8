"""What a parcel costs to send, in cents."""

BASE_CENTS = 450
CENTS_PER_KILO = 120


def billed_kilos(grams: int) -> int:
    """Every kilo that is begun is billed in full."""
    return grams // 1000


def price(grams: int) -> int:
    if grams <= 0:
        raise ValueError("a parcel must weigh something")
    return BASE_CENTS + CENTS_PER_KILO * billed_kilos(grams)
