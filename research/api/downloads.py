from urllib.parse import quote

from fastapi import Response

from research.export.formats import Exported


def download(file: Exported, inline: bool = False) -> Response:
    name = quote(file.filename, safe="")
    headers = {
        "Content-Disposition": f"{'inline' if inline else 'attachment'}; filename*=UTF-8''{name}",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(file.data, headers=headers, media_type=file.media_type)
