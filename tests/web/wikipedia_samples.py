"""Made-up articles in Wikipedia's markup, and its API for them."""

import re

CITY = """<div class="mw-content-ltr mw-parser-output" lang="en">
<div class="shortdescription nomobile noexcerpt noprint" style="display:none">City in Ostrania</div>
<style>.mw-parser-output .hatnote{font-style:italic}</style>
<div role="note" class="hatnote">"VC" redirects here. For the medal, see <a href="/wiki/Medal">Medal</a>.</div>
<table class="infobox ib-settlement vcard"><tbody>
<tr><th colspan="2" class="infobox-above">Velmora City</th></tr>
<tr class="mergedtoprow"><th scope="row">Mayor</th><td><a href="/wiki/Ilka_Dorran">Ilka Dorran</a></td></tr>
<tr class="mergedtoprow"><th colspan="2" class="infobox-header">Area</th></tr>
<tr class="mergedrow"><th scope="row">&#160;•&#160;Total</th><td>363&#160;km<sup>2</sup></td></tr>
<tr class="mergedtoprow"><th colspan="2" class="infobox-header">Population<div>(2021)</div></th></tr>
<tr class="mergedrow"><th scope="row">&#160;•&#160;Total</th>
<td>412,806<sup class="reference"><a href="#cite_note-1">[1]</a></sup></td></tr>
<tr class="mergedtoprow"><th scope="row">Languages</th><td><ul><li>Ostran</li><li>Karsel</li></ul></td></tr>
<tr class="mergedtoprow"><th scope="row">Founded</th>
<td>3 May 1204<span style="display: none">(1204-05-03)</span></td></tr>
<tr><th colspan="2" class="infobox-header">Capital of Ostrania</th></tr>
<tr><td colspan="2" class="infobox-full-data">1310–1544</td></tr>
<tr><th>Rulers</th><td><table><tr><td>Oda</td></tr><tr><td>Bren</td></tr></table></td></tr>
</tbody></table>
<p><b>Velmora City</b> is the largest port of <a href="/wiki/Ostrania">Ostrania</a>. It lies at the mouth of the river
Ane, and has traded in salt and timber for eight centuries.<sup class="reference"><a
 href="#cite_note-1">[1]</a></sup></p>
<div class="mw-heading mw-heading2"><h2 id="Social_media">Districts</h2></div>
<table class="wikitable sortable"><caption>Districts by size</caption><tbody>
<tr><th>District</th><th>Bank</th><th>Bridges</th></tr>
<tr><td><a href="/wiki/Saltgate">Saltgate</a></td><td rowspan="2"><a href="/wiki/North">North</a></td><td>14</td></tr>
<tr><td><a href="/wiki/Timberside">Timberside</a></td><td>9</td></tr>
</tbody></table>
<div class="mw-heading mw-heading2"><h2 id="Twin_towns">Twin towns</h2></div>
<div class="div-col"><ul>
<li><a href="/wiki/Quillhaven">Quillhaven</a></li><li><a href="/wiki/Brenmark">Brenmark</a></li></ul></div>
<p>Its tides follow
<span class="mwe-math-element"><span style="display: none;"><math alttext="h=a\\sin t"></math></span>
<img src="f.svg" alt="formula"></span> closely.</p>
<div class="mw-heading mw-heading2"><h2 id="References">References</h2></div>
<div class="reflist"><ol class="references"><li><a href="https://census.test/2021">Census tables</a></li></ol></div>
<div role="navigation" class="navbox"><a href="/wiki/Ports">Ports of the world</a></div>
<!-- NewPP limit report --></div>"""
MEANINGS = """<div class="mw-parser-output"><p><b>Velmora</b> may refer to:</p><ul>
<li><a href="/wiki/Velmora_City" title="Velmora City">Velmora City</a>, a port</li>
<li><i><a href="/wiki/Velmora_(film)" title="Velmora (film)">Velmora</a></i> (film), a 1962 drama</li>
<li><a href="/w/index.php?title=Velmora_(ship)&amp;redlink=1" title="Velmora (ship)">Velmora (ship)</a></li>
</ul></div>"""
PAGES = {"Velmora": MEANINGS, "Velmora City": CITY}
REDIRECTS = {"VC": "Velmora City"}


def api(request):
    params = request.params
    if params["action"] == "parse":
        return {"parse": {"title": params["page"], "pageid": 1, "text": PAGES[params["page"]]}}
    query = params["gsrsearch"]
    needs = any if " OR " in query else all
    words = re.findall(r"\w+", query.replace(" OR ", " ").lower())
    titles = [title for title, html in PAGES.items() if needs(word in html.lower() for word in words)]
    pages = [
        {"pageid": index, "ns": 0, "title": title, "index": index, "extract": f"{title} is a port."}
        | {"revisions": [{"timestamp": "2025-03-17T08:37:45Z"}]}
        | ({"pageprops": {"disambiguation": ""}} if PAGES[title] is MEANINGS else {})
        | ({"redirecttitle": query} if REDIRECTS.get(query) == title else {})
        for index, title in enumerate(titles, 1)
    ]
    return {"batchcomplete": True} | ({"query": {"pages": pages[::-1]}} if pages else {})
