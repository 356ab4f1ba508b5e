"""A scripted stand-in for the chat model that writes summaries and assigns classes."""


class ScriptedWriter:
    """Each answer is a text, an error to raise, or a function of what was asked. The last one repeats."""

    def __init__(self, *answers, window=4000):
        self.answers, self.window, self.asked, self.tools = list(answers), window, [], []

    def write(self, messages, *, max_tokens, temperature, tool=None):
        self.asked.append(messages[-1]["content"])
        self.tools.append(tool)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if isinstance(answer, Exception):
            raise answer
        return answer(self.asked[-1]) if callable(answer) else answer
