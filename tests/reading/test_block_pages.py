import pytest

from research.web.block_pages import is_block_page

BLOCKED = [
    ("Just a moment...", "example.org\n\nVerifying you are human. This may take a few seconds.\n\nRay ID: 81f"),
    ("Just a moment...", ""),
    ("", "Enable JavaScript and cookies to continue"),
    ("Tide tables", "You need to enable JavaScript to run this app."),
    (
        "Access Denied",
        '# Access Denied\n\nYou don\'t have permission to access "/tides" on this server.\n\nReference #18.2',
    ),
    ("403 Forbidden", "# 403 Forbidden\n\nnginx"),
    ("Shop", "Type the characters you see below. We need to make sure you’re not a robot."),
    ("Harbour News", "We value your privacy\n\nWe and our 812 partners use cookies to measure visits.\n\nAccept all"),
    ("Harbour News", "Wir verwenden Cookies, um Besuche zu zählen."),
    ("Log in | Harbour", "Please sign in to continue.\n\nEmail\n\nPassword\n\nForgot your password?"),
    ("Dredging begins", "This article is for subscribers only. Already a subscriber?"),
    ("Page not found | Harbour", "Sorry, we couldn’t find that page. Try the search box, or go back to the start."),
    ("Harbour", "# Oops! Page not found\n\nThe page you are looking for has moved."),
]
REAL = [
    ("Skerry", "A skerry is a small rocky island. Nobody lives on one."),
    ("Access Denied", "# Access Denied\n\nAccess Denied is a thriller about a locksmith. It was shot in nine days."),
    ("Forbidden", "Forbidden is a thrash metal band from the coast of California."),
    ("CAPTCHA", "A CAPTCHA is a test that asks a visitor to “verify you are human”. Sites use it to keep bots out."),
    ("HTTP cookie", 'Sites use cookies to remember visitors. A banner may say "We use cookies" and ask for consent.'),
    ("HTTP 404", "404 Not Found is the status that a server sends when it has no page at an address."),
    ("How to enable JavaScript", "Open the settings and choose Privacy. Enable JavaScript in the list of permissions."),
    ("Dredging begins", "Work on the channel starts in May and lasts nine weeks, the port said. We use cookies."),
    ("Dredging begins", "The channel will be two metres deeper by autumn. " * 8 + "Subscribe to continue reading."),
    ("Are you a robot?", "Philosophers have long asked what would count as evidence that a mind is mechanical."),
    ("潮汐", "潮汐は海面の昇降である。"),
]


@pytest.mark.parametrize(("title", "text"), BLOCKED)
def test_block_pages_are_recognised(title, text):
    assert is_block_page(title, text)


@pytest.mark.parametrize(("title", "text"), REAL)
def test_real_pages_pass(title, text):
    assert not is_block_page(title, text)
