"""Generated CEL expressions, evaluated by a real server and by kubedelta: python -m tests.server.cel --help."""
