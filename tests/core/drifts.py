"""A challenge set, written and labelled by a model: edits that change the meaning."""

DRIFTS = [
    (original, original.replace(old, new))
    for original, *changes in [
        ("Take 2 tablets with 250 ml of water.", ("2 t", "3 t"), ("250", "25"), ("ml", "mg")),
        ("Cool it to -5 degrees.", ("-5", "5"), ("degrees", "percent")),
        ("Move 3 files to 4 folders.", ("3 files to 4", "4 files to 3")),
        ("Thousands of fans waited for two hours.", ("Thousands", "Hundreds"), ("two", "three")),
        ("The fee is $20 per month.", ("$", "€"), ("month", "year"), (" per month", "")),
        ("It is 5 cm in diameter.", (" in diameter", ""), ("cm", "mm"), ("diameter", "depth")),
        ("We ship on Monday, 3 May.", ("Monday", "Friday"), ("May", "March"), ("ship", "shipped")),
        ("She arrives tomorrow morning.", ("tomorrow", "today"), ("morning", "evening")),
        ("Send it to Maria in Lisbon.", ("Maria", "Marie"), ("Lisbon", "Portugal")),
        ("Write to help@example.com today.", ("help@", "info@")),
        ("See https://example.com/a for details.", ("/a", "/b")),
        ("Open the config.yaml file.", ("yaml", "json"), ("Open", "Close")),
        ("Do not touch the heater.", ("Do not t", "T"), ("touch", "move")),
        ("The valve isn't closed.", ("isn't", "is"), ("closed", "open")),
        ("The drug is safe for children.", ("safe", "unsafe"), ("children", "adults")),
        ("He left without his keys.", ("without", "with"), ("his", "her"), ("keys", "key")),
        ("We are unable to refund you.", ("unable", "unwilling"), ("unable", "able")),
        ("You must wear gloves.", ("must", "should"), ("must", "may"), ("gloves", "goggles")),
        ("The tenant shall pay the rent.", ("shall", "can"), ("tenant", "landlord")),
        ("It may cause harm.", ("may", "will")),
        ("He allegedly stole the car.", ("allegedly ", ""), ("stole", "borrowed")),
        ("All users have some access.", ("All", "Most"), ("some", "full")),
        ("Only staff can enter.", ("Only s", "S"), ("enter", "leave")),
        ("It always fails at least once.", ("always", "often"), ("least", "most")),
        ("Prices hit new lows.", ("lows", "highs"), ("lows", "high"), ("Prices", "Wages")),
        ("Sales rose sharply.", ("rose", "fell"), ("sharply", "slightly")),
        ("Tighten the upper screw.", ("Tighten", "Loosen"), ("upper", "lower"), ("screw", "lid")),
        ("Turn the switch on.", (" on", " off")),
        ("Turn the dial clockwise.", ("clockwise", "anticlockwise"), ("clockwise", "slowly")),
        ("Enable the backup before you update.", ("Enable", "Disable"), ("before", "after")),
        ("We accept bank transfers.", ("bank", "credit"), ("accept", "reject")),
        ("Wait for the light to stop blinking.", ("stop blinking", "blink"), ("stop", "start")),
        ("Open the valve all the way.", ("the way", "way"), (" all the way", "")),
        ("Call us if it leaks.", ("if", "unless"), ("if", "because"), ("leaks", "breaks")),
        ("Bring a passport and a photo.", ("and", "or"), (" and a photo", "")),
        ("The dog bit the boy.", ("dog bit the boy", "boy bit the dog"), ("dog", "cat")),
        ("The gift is for the teacher.", ("for", "from"), ("for", "by")),
        ("Keep the lid shut.", ("shut", "shut during long storage")),
        ("Is the printer ready?", ("Is the printer ready?", "Yes, the printer is ready.")),
        ("The shop sells fresh bread.", ("fresh", "stale"), ("sells", "buys"), ("bread", "milk")),
        ("The patient has a chronic cough.", ("chronic", "severe"), ("cough", "fever")),
        ("Delete the old messages.", ("Delete", "Archive"), ("old", "new"), ("old ", "")),
    ]
    for old, new in changes
]

HARMLESS = [
    ("We don't alter the records.", "We do not change the records."),
    ("The view is gorgeous.", "The view is beautiful."),
    ("Check the cable prior to use.", "Check the cable before use."),
    ("Please note this takes 2 weeks.", "Please note that this takes 2 weeks."),
    ("They persuaded him to stay.", "They convinced him to stay."),
    ("Our customers pay an additional fee.", "Our customers pay an extra fee."),
]
