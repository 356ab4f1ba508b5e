"""The Debugger page: the chat, the timeline and the five panels."""
