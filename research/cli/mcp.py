import typer

app = typer.Typer()


@app.command()
def mcp() -> None:
    """Serve research, the knowledge base and the tools to an MCP client, on stdin and stdout."""
    from research.mcp_server.stdio import serve

    serve()
