"""Example turns for the embedded model, on invented subjects.

As chat turns, unlike text in the system prompt, they also show where a reply ends. They stay in the prefix cache.
"""

import json

from research.agent.prompts import EMBEDDED_ANSWER_IF_KNOWN

Turns = list[tuple[str, str]]


def _format_call(tool: str, **arguments: object) -> str:
    return f"Action: {tool}\nAction Input: {json.dumps(arguments)}"


def _format_exchange(request: str, call: str, observation: str, answer: str) -> Turns:
    messages = [request, call, f"Observation: {observation}", f"Answer: {answer}"]
    return list(zip(["user", "assistant"] * 2, messages, strict=True))


def _format_search(question: str, observation: str, answer: str, query: str = "") -> Turns:
    return _format_exchange(question, _format_call("search_web", query=query or question), observation, answer)


def _format_query(question: str, sql: str, observation: str, answer: str) -> Turns:
    return _format_exchange(question, _format_call("query_table", sql=sql), observation, answer)


GENERAL_EXAMPLES: Turns = [
    *_format_search(
        "Which river flows through the town where the poet Ode Maren was born?",
        "[71] Ode Maren: Maren was born in Tessby.\n[72] Tessby: The town lies on the river Aun.",
        "Ode Maren was born in Tessby [71], which lies on the river Aun [72].",
    ),
    *_format_search(
        "Wann starb sie?",
        "[73] Ode Maren: She died in 1931, aged 80.",
        "Ode Maren starb 1931 [73].",
        query="When did Ode Maren die?",
    ),
    *_format_exchange(
        "Compare the length of the Aun, the Vey and the Orl",
        "\n".join(_format_call("search_web", query=f"length of the river {name}") for name in ("Aun", "Vey", "Orl")),
        "[74] Rivers: The Aun runs for 90 km, the Vey for 40 km and the Orl for 65 km.",
        "The Aun is the longest at 90 km, ahead of the Orl at 65 km and the Vey at 40 km [74].",
    ),
    ("user", "Find out when the Vey last flooded, and email that to kim@example.org"),
    ("assistant", _format_call("search_web", query="When did the river Vey last flood?") + "\nThen: send_email"),
    *_format_exchange(
        "Observation: [75] Vey: The river last flooded in 2004.",
        _format_call("send_email", to="kim@example.org", subject="The Vey", body="The Vey last flooded in 2004 [75]."),
        "Sent.",
        "Done.",
    ),
    *_format_exchange(
        "Any news on the Vey today?",
        _format_call("search_web", query="river Vey news", fresh=True),
        "[78] Vey: The ferry is running again.",
        "The ferry is running again [78].",
    ),
    ("user", "Great, thanks"),
    ("assistant", "Action: none\nAnswer: You're welcome!"),
    (
        "user",
        "Observation: [76] Sorn Mill: Ilo Brandt built the mill in 1790.\n\n"
        + EMBEDDED_ANSWER_IF_KNOWN.format(question="Who built Sorn Mill?"),
    ),
    ("assistant", "Answer: Ilo Brandt built Sorn Mill [76]."),
    *_format_exchange(
        "Sum that up and mail it to lee@example.org",
        _format_call("send_email", to="lee@example.org", subject="Sorn Mill", body="Ilo Brandt built it in 1790 [76]."),
        "Sent.",
        "Done.",
    ),
    *_format_search(
        "What was the capital of the Varn empire?",
        "[77] Varn: Its capital was Osk.",
        "The capital of the Varn empire was Osk [77].",
    ),
]

TABLE_EXAMPLES: Turns = [
    (
        "user",
        "CREATE TABLE trips (\nday TEXT, -- 'YYYY-MM-DD'\ndriver TEXT,\nvan TEXT, -- one of 'Red', 'Blue', 'Grey'\n"
        "km REAL,\nstops INTEGER\n)",
    ),
    *_format_query(
        "How many drivers worked in the second quarter?",
        "SELECT COUNT(DISTINCT driver) AS drivers FROM trips WHERE strftime('%m', day) BETWEEN '04' AND '06'",
        "[81] drivers: 12",
        "12 drivers worked in the second quarter [81].",
    ),
    *_format_query(
        "Wie viel weiter fuhr der rote als der blaue?",
        "SELECT (SELECT SUM(km) FROM trips WHERE van = 'Red') - (SELECT SUM(km) FROM trips WHERE van = 'Blue') "
        "AS difference",
        "[82] difference: 310.5",
        "Der rote fuhr 310,5 km weiter [82].",
    ),
    *_format_query(
        "What share of trips had 6 stops or more, leaving out the grey one?",
        "SELECT 100.0 * SUM(stops >= 6) / COUNT(*) AS percent FROM trips WHERE van != 'Grey'",
        "[83] percent: 41.25",
        "41.25% of those trips had 6 stops or more [83].",
    ),
    *_format_query(
        "Who drove furthest?",
        "SELECT driver, SUM(km) AS km FROM trips GROUP BY driver ORDER BY 2 DESC LIMIT 1",
        "[84] driver: Noor, km: 902",
        "Noor drove furthest, with 902 km [84].",
    ),
    *_format_exchange(
        "Show stops per van as a pie",
        _format_call("draw_chart", kind="pie", sql="SELECT van, SUM(stops) AS stops FROM trips GROUP BY van"),
        "Drew a pie chart. [85] Red: 50, Blue: 31, Grey: 9",
        "Red made 50 stops, Blue 31 and Grey 9 [85].",
    ),
]
