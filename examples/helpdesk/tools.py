"""A made-up shop's records. No answer can be guessed without them."""

INVOICES = {101: 120, 102: 45, 103: 310, 104: 78, 105: 264, 106: 59, 107: 830, 108: 96, 109: 415, 110: 37}
PARCELS = {
    501: "Leeds", 502: "Porto", 503: "Graz", 504: "Lyon", 505: "Turin",
    506: "Ghent", 507: "Bergen", 508: "Cork", 509: "Basel", 510: "Malaga",
}  # fmt: skip
STOCK = {
    "lamp": 14, "chair": 63, "desk": 27, "kettle": 41, "rug": 19,
    "mirror": 88, "clock": 52, "sofa": 16, "vase": 73, "pillow": 34,
}  # fmt: skip


def find_invoice(number: int) -> str:
    """Look up an invoice."""
    return f"{INVOICES[number]} euros due." if number in INVOICES else "No such invoice."


def track_parcel(number: int) -> str:
    """Find where a parcel is."""
    return f"It is in {PARCELS[number]}." if number in PARCELS else "No such parcel."


def check_stock(product: str) -> str:
    """Count a product in stock."""
    return next((f"{count} in stock." for name, count in STOCK.items() if name in product.lower()), "No such product.")
