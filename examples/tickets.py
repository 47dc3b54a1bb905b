"""Invented support tickets, for docs/tables.md. Usage: python tickets.py [TICKETS]"""

import csv
import random
import sys
from pathlib import Path

QUESTIONS = {
    "order": "Which order is it about?",
    "fault": "What broke?",
    "wish": "What does the customer want?",
    "courier": "Who delivered it?",
    "bought": "When was it bought?",
}
_VALUES = {
    "order": lambda rng: f"{rng.choice('ABKMZ')}{rng.choice('XQRT')}-{rng.randrange(1000, 9999)}",
    "fault": "hinge|power cable|left speaker|drain pump|screen|door seal|fan|battery|glass lid|"
    "timer dial|front wheel|zip|charging port|heating element|strap|water tank",
    "wish": "a refund|a replacement|store credit|a repair|a new part|my money back|"
    "an engineer visit|a discount|an exchange|a call back",
    "courier": "Parcelo|Swiftpost|Redvan|CityHop|Northway Freight|Boxline|Kestrel Express|ZipCart",
    "bought": "3 March|last Friday|12 June|New Year's Day|9 August|Monday|28 October|1 May",
}
# For each fact: sentences for training, and then for testing.
_SENTENCES = {
    "order": (
        "Ref {}.|This concerns {}.|My number is {}, from the receipt.|Re: {}.|Please look up {}.",
        "Writing in about {}.|You will find me under {}.|The slip says {}.",
    ),
    "fault": (
        "The {} is dead.|Sadly the {} gave up.|Now the {} won't work.|I found the {} in pieces.|"
        "There is a crack in the {}.",
        "The {} packed in overnight.|Something is wrong with the {}.|Today the {} fell apart.",
    ),
    "wish": (
        "Please arrange {}.|I expect {}.|Can I get {}?|Kindly sort out {} soon.|Just give me {}.",
        "I am hoping for {}.|Ideally {} this week.|Could you organise {}?",
    ),
    "courier": (
        "It came with {}.|{} dropped it off.|Shipping was via {}.|The van was from {}.",
        "{} left it on the step.|It travelled with {}.|A driver from {} brought it.",
    ),
    "bought": (
        "I paid on {}.|I checked out on {}.|The receipt is dated {}.|I got it online on {}.",
        "My card was charged on {}.|I picked it out on {}.|The sale went through on {}.",
    ),
}
_CHATTER = (
    "Hello team.|Thanks, Priya.|The box was fine.|The manual is lost.|I am away until 30 July.|"
    "My postcode is LS2 7EW.|The colour is lovely.|Regards, Tom Rudd.|I rang twice already."
)


def tickets(count, unseen=False, lacking=0.0, seed=0):
    """Each one's text, and its facts by name, of which the share `lacking` is blank."""
    rng = random.Random(f"{unseen} {seed}")
    for _ in range(count):
        facts = {
            name: values(rng) if callable(values) else rng.choice(values.split("|"))
            for name, values in _VALUES.items()
        }
        facts = {name: fact if rng.random() >= lacking else "" for name, fact in facts.items()}
        parts = rng.sample(_CHATTER.split("|"), 3) + [
            rng.choice(_SENTENCES[name][unseen].split("|")).format(fact)
            for name, fact in facts.items()
            if fact
        ]
        rng.shuffle(parts)
        yield " ".join(parts), facts


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_tickets(path, count):
    rows = ((f"{number:05}", text) for number, (text, _) in enumerate(tickets(count, unseen=True)))
    return write_csv(path, ["ticket_id", "body"], rows)


def write_labels(path, rows, **kind):
    labels = (
        (QUESTIONS[name], text, fact)
        for text, facts in tickets(rows // len(QUESTIONS), **kind)
        for name, fact in facts.items()
    )
    return write_csv(path, ["question", "context", "answer"], labels)


if __name__ == "__main__":
    write_tickets(Path("tickets.csv"), int(sys.argv[1]) if sys.argv[1:] else 200)
    write_labels(Path("labels.csv"), 500)
    write_labels(Path("check.csv"), 500, unseen=True)
    write_labels(Path("gaps.csv"), 500, unseen=True, lacking=0.4)
