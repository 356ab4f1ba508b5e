"""Fictional small talk that has nothing to do with a story, and a way to set a story inside it."""

import itertools
import random
from datetime import UTC, datetime, timedelta

from turnkeep.engine import Engine
from turnkeep.messages import Message

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)

_SUBJECTS = {
    "en": "glaciers, jazz, octopuses, volcanoes, chess openings, comets, origami, lighthouses, honeybees, tides, "
    "Roman roads, bonsai trees, auroras, coral reefs, sundials",
    "zh": "冰川, 爵士乐, 章鱼, 火山, 围棋, 彗星, 折纸, 灯塔, 蜜蜂, 潮汐, 古罗马, 盆景, 极光, 珊瑚礁, 日晷",
}
_EXCHANGES = {
    "en": [
        ("What makes {} so interesting to people?", "People enjoy {} because there is always another layer to notice."),
        (
            "I watched a documentary on {} last night.",
            "Films about {} tend to be lovely. The slow scenes stay with you.",
        ),
        ("Tell me something odd about {}.", "Early writers got {} almost entirely wrong, and were believed for ages."),
        ("Is it hard to learn about {}?", "Not very. The basics of {} take an afternoon, and the rest a lifetime."),
        ("My neighbour keeps talking about {}.", "Enthusiasm for {} is catching, so you may well be next."),
        ("How would you explain {} to a child?", "Start with a picture of {}, then let the child ask the questions."),
        ("Are there good books on {}?", "Plenty. A used guide to {} goes for about ${n} in most shops."),
        ("Who first studied {} seriously?", "Amateurs, mostly. A society for {} first met on June {d}, 1911."),
        ("Do museums ever show {}?", "Often. Exhibits on {} draw families, especially on rainy afternoons."),
        ("Funny how {} came up at lunch.", "It happens. Once {} is on your mind, it turns up everywhere."),
    ],
    "zh": [
        ("{}为什么这么吸引人？", "大家喜欢{}，是因为越看越有新的发现。"),
        ("昨晚看了一部讲{}的纪录片。", "讲{}的片子一般都拍得很美，慢镜头尤其让人难忘。"),
        ("说一个关于{}的冷知识。", "古人对{}的理解几乎全是想象，却流传了很久。"),
        ("了解{}难不难？", "入门很快，{}的基础一个下午就够了，深入就是一辈子的事。"),
        ("邻居最近老在聊{}。", "对{}的热情是会传染的，下一个也许就是你。"),
        ("怎么给小朋友讲{}？", "先拿一张{}的图片，然后让孩子自己提问。"),
        ("有没有讲{}的好书？", "有很多，一本二手的{}入门书大约{n}元。"),
        ("最早是谁认真研究{}的？", "多半是业余爱好者，{}学会在1911年6月{d}日第一次聚会。"),
        ("博物馆会展出{}吗？", "经常有，{}主题的展览很受家庭欢迎，下雨天人更多。"),
        ("午饭时居然聊到了{}。", "很正常，心里装着{}，就会觉得到处都是它。"),
    ],
}


def small_talk(language, messages=300):
    """Texts that alternate between a user and an assistant. Some hold prices and dates."""
    pairs = list(itertools.product(_SUBJECTS[language].split(", "), _EXCHANGES[language]))
    chance = random.Random(0)
    chance.shuffle(pairs)
    texts = [t.format(s, n=chance.randint(11, 39), d=chance.randint(1, 28)) for s, pair in pairs for t in pair]
    return texts[:messages]


def chat(*items, start=MONDAY):
    """Messages from texts, which alternate from the user on. A timedelta is a pause, and a Message stands as it is."""
    log, now, role = [], start, "user"
    for item in items:
        if isinstance(item, timedelta):
            now += item
            continue
        now += timedelta(seconds=20)
        message = Message(role, item, time=now) if isinstance(item, str) else item
        log.append(message)
        if isinstance(message, Message):
            role = "user" if message.role == "assistant" else "assistant"
    return log


def read(*items):
    """The ledger of a chat."""
    return Engine(chat(*items)).transcript.ledger


def facts(ledger):
    return [fact for id in range(len(ledger.readings)) for fact in ledger.stated(id)]
