"""Closed classes of words: facts of the languages, and of no one's data."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> list[str]:
    """The longest first, since a phrase may be a part of another."""
    return sorted(text.split(), key=len, reverse=True)


# Left out of a query that has other words. "wo", "ca" and the single letters end contractions.
STOP_WORDS = _words("""
    a about above after again against all also am an and any anything are as at be because been
    before being below between both but by ca can could d did do does doing done down during each
    else ever few for from further get gets getting got had has have having he her here hers herself
    him himself his how i if in into is it its itself just ll m many me might more most
    much must my myself no nor not now of off on once only or other our ours ourselves out over own
    please re s same shall she should so some something such t than that the their theirs them
    themselves then there these they this those through to too under until up us ve very
    was we were what when where whether which while who whom whose why will with wo would you your
    yours yourself yourselves
    什么 怎么 时候 可以 没有 一个 一下 这个 那个 我们 你们 他们 她们
    什麼 怎麼 時候 沒有 一個 這個 那個 我們 你們 他們 她們 した でし すか 니다 니까
""")

# The frame of a question, which is cut out of a query whole.
FRAMES = (
    *(f" {word} of " for word in ("kind", "kinds", "sort", "sorts", "type", "types")),
    *_phrases("""
    什么时候 为什么 怎么样 怎样 如何 哪里 哪儿 哪个 哪些 多少 是否 请问
    什麼時候 為什麼 怎麼樣 怎樣 哪裡 哪個 請問
    について ください ています でしょう ました でした ですか ますか です ます どんな どこ これ それ
    무엇 어디 언제 누구 어떻게 어떤 무슨 어때 뭐야 그게 주세요 습니까 습니다 입니까 입니다 인가요
    """),
)

# Particles and pronouns of Chinese and Korean. Every hiragana counts as one too.
FUNCTION_CHARACTERS = frozenset(
    "的了是在和与或也都就还又很吗呢吧啊呀么什哪谁怎这那我你您他她它们个些把被给对从向着过得地有不没"
    "與還嗎麼誰這妳們個給對從過沒"
    "이가은는을를의에서와과도로요다까나뭐야죠"
)

# Searched like any word, but too common in any talk to show alone that two texts are related.
COMMON_WORDS = _words("""
    actually add already always another answer ask back bad best better big call change check come
    create day different easy end enough even every everything explain feel find first fix give go
    happen happy kind list sort type
    hard high idea keep know last later leave let life like little long look lot love make
    maybe mean move name need never new next night nothing old one part people place point put
    question really remember run say see seem set show small sound start still stop stuff take talk
    tell thing think time today try turn two use wait want way week well work world write year yet
    今天 现在 知道 觉得 喜欢 问题 东西 事情 告诉 记得 需要 应该 一些 还是 就是
    現在 覺得 喜歡 問題 東西 告訴 記得 應該 還是 今日 오늘 지금
""")

# Words that keep a talk going and are about nothing.
CHATTER = _words("""
    ahead bye continue cool fine good goodbye great hello help hey hi morning nice oh ok okay
    right sorry sure thank thanks wow yeah yep yes
""")
UNSPACED_CHATTER = _phrases("""
    你好 您好 谢谢 好的 继续 再见 謝謝 繼續 再見
    ありがとう ござい こんにちは こんばんは おはよう よろしく お願いし 続けて 教えて はい
    안녕하세요 안녕 감사합니다 고마워 계속 알려줘
""")

# Forms that a stemmer cannot reach, after their plain form. Those that are also common words of
# another meaning (left, rose, ground, bit, lay) are not here.
_IRREGULAR = """
    become became, begin began begun, bite bitten, blow blew blown, break broke broken,
    bring brought, build built, burn burnt, buy bought, catch caught, child children,
    choose chose chosen, come came, deal dealt, die died dying, dig dug, draw drew drawn,
    dream dreamt, drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed,
    feel felt, fight fought, find found, flee fled, fly flew flown, foot feet,
    forget forgot forgotten, forgive forgave forgiven, freeze froze frozen, get got gotten,
    give gave given, go went gone goes, grow grew grown, hang hung, hear heard, hide hid hidden,
    hold held, keep kept, knife knives, know knew known, lead led, learn learnt, lend lent,
    lose lost, make made, man men, mean meant, meet met, mouse mice, pay paid, ride rode ridden,
    ring rang rung, run ran, say said, see saw seen, seek sought, sell sold, send sent,
    shake shook shaken, shoot shot, show shown, sing sang sung, sink sank sunk, sit sat,
    slay slew slain, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
    strike struck, swear swore sworn, swim swam swum, take took taken, teach taught, tear tore torn,
    tell told, thief thieves, think thought, throw threw thrown, tooth teeth, understand understood,
    wake woke woken, wear wore worn, wife wives, win won, wolf wolves, woman women,
    write wrote written, color colour colours, favorite favourite favourites fave fav,
    mother mom mum moms, father dad dads
"""
PLAIN_FORMS = {
    form: forms[0] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms[1:]
}

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

# Words that place an event in time.
TIME_WORDS = _words("""
    yesterday today tonight tomorrow ago last next recently since weekend week weeks month months
    year years monday tuesday wednesday thursday friday saturday sunday january february march
    april june july august september october november december
    昨天 今天 明天 前天 后天 昨晚 今晚 上周 下周 周末 去年 今年 明年 个月 星期 年前 天前
    後天 上週 下週 週末 個月
    昨日 今日 明日 先週 来週 先月 来月 曜日 어제 오늘 내일 지난 다음 작년 내년 요일
""")

NUMBER_WORDS = _words("""
    two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty
    hundred thousand million dozen once twice second third fourth fifth
    两 二 三 四 五 六 七 八 九 十 百 千 万 두 세 십 백 천
""")

# How a question asks for each kind of answer.
ASKING_FOR = {
    "time": (
        *("when ", "how long", "what year", "which year", "what month", "which month", "what date"),
        *("what day", "什么时候", "何时", "哪天", "哪一天", "哪年", "多久", "いつ", "언제"),
        *("什麼時候", "何時", "何日", "何曜日", "며칠"),
    ),
    "number": (
        *("how many", "how much", "how long", "how old", "how often"),
        *("多少", "多久", "几", "幾", "いくら", "いくつ", "얼마", "몇"),
    ),
    "name": ("where ", "which ", "who ", " name"),
}

# How a message asks when it has no question mark.
QUESTION_OPENERS = _words("what whats why how who where which did does")
QUESTION_ENDINGS = ("吗", "嗎", "呢", "么", "麼", "すか", "니까", "나요")

FIRST_PERSON = _words("i my me mine 我 私 僕 俺 내")
SECOND_PERSON = _words("you your 你 妳 您")

# Words that ask for a memory, and are seldom in it.
ASKING_WORDS = _words("""
    according describe described discuss discussed likely mention mentioned mentions recall
    remember remind said say talk talked tell told 记得 提到 说过 記得 說過
""")

# Speakers that are roles. In a query these are ordinary words, not names.
ROLES = _words("user assistant system tool human ai bot agent model narrator")

# Words that two tellings of one fact may differ in, and words that they may not.
FILLERS = _words("a an the is are am be s do does that really very also 的 了 很 也 是")
CONJUNCTIONS = _words("and or 和 与 或 と")
NEGATIONS = _words("""
    not no never cannot without none t dont doesnt didnt cant wont isnt arent wasnt
    不 没 沒 无 無 别 別 非 未 な ん 안 못 않 없
""")
