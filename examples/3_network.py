"""Four peers. Each answers or hands over, and a follow-up goes to whoever answered last."""

from teamgraph import Agent, Network


def find_invoice(number: str) -> str:
    """Look up an invoice."""
    return f"Invoice {number}: 120 euros, due on 1 March, not paid yet."


def track_parcel(number: str) -> str:
    """Find out where a parcel is."""
    return f"Parcel {number} is at the depot and arrives tomorrow."


def service_status() -> str:
    """Check whether the website is up."""
    return "The website is up."


team = Network(
    [
        Agent("reception", "Greets customers.", instructions="Hand every request over to the right colleague."),
        Agent("billing", "Handles invoices and payments.", tools=[find_invoice]),
        Agent("shipping", "Tracks parcels and deliveries.", tools=[track_parcel]),
        Agent("support", "Solves problems with the website.", tools=[service_status]),
    ]
)

if __name__ == "__main__":
    for message in ("Where is my parcel P-17?", "And parcel P-18?"):
        result = team.run(message, thread="customer")
        print(f"{result.trace}\n\n{result.answer}\n")
