"""Recognises what a site shows in place of a page: a bot check, a refusal, a wall or a soft 404.

Key words can't tell these from an article about captchas. What does is that a block page speaks to the visitor, and
says little else. The phrases are English, with the commonest in German, French and Spanish.
"""

import re

MAX_LENGTH = 4000  # consent walls are the longest

_STATUS = (
    r"(?:(?:http )?error:? )?(?:(?:40[1-4]|410|429|451|50[0-4])\W{0,3}(?:error\W{0,3})?)?"
    r"(?:40[1-4]|429|50[0-4]|forbidden|unauthorized|(?:page |file |article )?not found|too many requests|bad gateway"
    r"|access (?:to this page has been |is )?(?:denied|blocked|restricted)|request (?:blocked|rejected|unsuccessful)"
    r"|service (?:temporarily )?unavailable|internal server error|gateway time-?out|just a moment|one more step"
    r"|attention required|(?:security|bot|robot|browser) (?:check|checkpoint|verification)|human verification|captcha"
    r"|pardon our interruption|client challenge|please wait|loading|redirecting|(?:log|sign) ?(?:in|up)(?: required)?"
    r"|(?:accept|reject|decline|allow)(?: all)?(?: cookies)?|(?:cookie|privacy) (?:settings|consent|preferences)"
    r"|seite nicht gefunden|zugriff verweigert|page introuvable|accès refusé|página no encontrada|acceso denegado)"
    r"(?:\W{1,3}(?:error )?40[1-4])?"
)
_PHRASES = (
    # Bot checks
    r"(?:verify|verifying|confirm|prove|make sure|making sure|know|show us) (?:that )?you(?: are|'re) (?:a |not a )?"
    r"(?:human|robot|bot|real person)",
    r"\bare you (?:a )?(?:human|robot)\W*+$|\bi(?:'m| am) not a robot\W*+$|think you (?:are|were) a bot",
    r"checking (?:your browser|if the site connection)|review the security of your connection",
    r"your browser will redirect|^already a (?:subscriber|member)|^(?:don't|already) have an account",
    r"(?:detected|noticed) (?:some )?(?:unusual|suspicious|automated)|unusual (?:traffic|activity) from your",
    r"^(?:please )?(?:complete|solve) the (?:security check|captcha|challenge)|^press (?:&|and) hold to confirm",
    r"(?:enter|type) the characters you see|this (?:page checks|process is automatic|may take a few seconds)",
    r"^(?:cloudflare )?ray id|^performance (?:&|and) security by|^(?:reference|incident|support) (?:#|id)",
    # Refusals
    r"you(?: have|'ve) been (?:blocked|rate.limited)|you are (?:unable to access|being rate.limited)",
    r"you (?:don't|do not) have (?:permission|access) to (?:access|view|this)",
    r"this website (?:is using|uses) a security service|disable (?:your|any) ad.?block",
    r"(?:your|the|this) request(?:ed url)? (?:was|has been|could not be) (?:blocked|rejected|denied|satisfied)",
    r"access to this (?:page|site|resource) (?:has been|is) (?:denied|blocked)|action you just performed",
    r"(?:this|our) (?:content|site|website|page) is (?:currently )?(?:not |un)available|you have sent too many",
    # Browsers
    r"(?:^|please |you (?:need to|must) )(?:enable|turn on|activate) (?:javascript|js|cookies)\b(?! in (?!your|order))",
    r"^javascript is (?:disabled|required|not (?:available|enabled))|javascript is disabled in (?:your|this)",
    r"this (?:site|website|page|app|application) (?:requires|needs) javascript|work properly without javascript",
    r"your browser (?:is not|is no longer|does not|doesn't) support|switch to a supported browser",
    # Consent
    r"\b(?:we|this (?:web)?site)(?: and our (?:\d++ )?(?:partners|vendors))?(?: also| will)? (?:uses?|store)\b.{0,40}"
    r"(?:cookies|information on a device)|^we (?:value|care about|respect) your privacy|^before you continue",
    r"\b(?:by (?:clicking|continuing|using)|if you (?:choose|click)).{0,80}(?:accept|reject|agree|consent)",
    r"\b(?:manage|change|withdraw|customi[sz]e) your (?:\w++ )?(?:consent|preferences|choices|settings)",
    r"wir (?:verwenden|nutzen) cookies|nous utilisons des cookies|utilizamos cookies",
    # Logins and paywalls
    r"(?:^|please )(?:log ?in|sign in|sign up|subscribe|register|create an? (?:free )?account)\b.{0,40}"
    r"\bto (?:continue|read|view|see|keep reading|access this|unlock)",
    r"you (?:must|need to) (?:be (?:logged|signed)|log|sign) in|^forgot (?:your )?password",
    r"this (?:article|content|story) is (?:only |available |reserved ){0,2}(?:for|to) "
    r"(?:paid |paying )?(?:subscribers|members)",
    # Missing pages
    r"(?:page|article|content) (?:that )?you(?: are|'re| were| have)? (?:looking for|requested|trying to)",
    r"\b(?:we|sorry,?) (?:can't|cannot|couldn't|could not) (?:seem to )?find (?:that|the|this|what)",
    r"(?:this|that|the requested) (?:page|url)(?: \S++)? (?:(?:does not|doesn't|no longer) exists?|(?:was|is) not found"
    r"|(?:could not|cannot|can't) be found|isn't available|is no longer available)",
)
_IS_STATUS = re.compile(rf"\W{{0,6}}(?:(?:oops|sorry)\W{{1,3}})?{_STATUS}\W{{0,6}}")
_TO_VISITOR = re.compile("|".join(_PHRASES))
_QUOTATION = re.compile(r'“[^“”\n]{0,200}”|"[^"\n]{0,200}"|`[^`\n]{0,200}`')
_SENTENCE_BREAK = re.compile(r"(?<=[.!?…]) |\n")
_TITLE_BREAK = re.compile(r" [|·•–—-] ")


def is_block_page(title: str, text: str) -> bool:
    """Takes an extracted page or a search snippet."""
    if len(text) > MAX_LENGTH:
        return False
    sentences = [
        words for part in _SENTENCE_BREAK.split(_plain(text)) if (words := " ".join(part.split()).lstrip("#-* "))
    ]
    names = _TITLE_BREAK.split(_plain(title[:300]).strip())
    titled = any(_IS_STATUS.fullmatch(name) for name in (names[0], names[-1])) or _is_notice(names[0])
    if not sentences:
        return titled
    notices = [sentence for sentence in sentences if _is_notice(sentence)]
    # The page's own heading repeats the title, and is no second witness.
    if all(notice in names for notice in notices):
        return titled and sum(len(sentence) for sentence in sentences if sentence not in names) < 40
    share = sum(map(len, notices)) / sum(map(len, sentences))
    return share >= (0.15 if titled else 0.35 if len(notices) > 2 else 0.5)


def _plain(text: str) -> str:
    """Articles quote what block pages say."""
    return _QUOTATION.sub("that", text.lower().replace("’", "'"))


def _is_notice(sentence: str) -> bool:
    return bool(_IS_STATUS.fullmatch(sentence) or _TO_VISITOR.search(sentence[:400]))
