"""The English words that the check must know by name."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = _set(
    "a an the and or but if of in on at to for from by with as into onto about than then that this these those there "
    "here is are was were be been being am has have had having do does did will would can could may might shall should "
    "must it its he him his she her they them their we us our you your i me my who whom whose which what when where "
    "why how also such so very just both each other some any while since because although though however s one per "
    "approximately around roughly nearly almost currently including during within via upon mr mrs ms dr"
)
NEGATIONS = _set("not no never neither nor none nobody nothing without")
# The commonest words of other languages that share the alphabet.
FOREIGN_WORDS = _set(
    "der die das und ist ein eine nicht mit von wurde im zu den dem sich hat le la les des est une et du dans pour sur "
    "qui été au el los las es del en una por que fue con se il di è della che un sono não uma foi em da het een van "
    "zijn och är på att jest się na og er de y"
)
_YEAR = "January February March April May June July August September October November December"
MONTHS = _YEAR.split()
DATES = {form: month for month in MONTHS for form in (month, month[:3])} | {"Sept": "September"}
DATES |= {day: day for day in _set("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")}
_VARIANTS = (
    "kilometer km, kilogram kg, meter m, feet ft foot, mile mi, centimeter cm, millimeter mm, pound lb lbs, "
    "c celsius, f fahrenheit, usa us america american, uk britain british, win won, write wrote written, "
    "build built, begin began begun, lead led, make made, take took taken, hold held, become became, sell sold, "
    "buy bought, give gave given, rise rose risen, fall fell fallen, grow grew grown, die died death, born birth, "
    "mouse mice, child children, woman women, man men, tumor tumour tumours, color colour, center centre"
)
SPELLINGS = {form: forms.split()[0] for forms in _VARIANTS.split(", ") for form in forms.split()}
# In each group, the words on one side of a bar mean something else than those on any other.
CONTRASTS = (
    "increase rise grow higher more greater larger raise elevate enhance promote improve boost gain upregulate activate"
    " induce stimulate accelerate high | decrease fall decline lower less fewer smaller reduce drop diminish inhibit"
    " suppress impair worsen loss downregulate prevent block attenuate repress low",
    "largest biggest highest tallest longest most maximum | smallest lowest shortest least minimum",
    "before earlier | after later",
    "positive | negative",
    "win | lose lost",
    "north northern | south southern | east eastern | west western",
    "meter | kilometer | centimeter | millimeter | feet | mile | inch",
    "kilogram | gram | mg | pound | tonne ton",
    "minute | hour | day | week | month | year | decade | century",
)
