"""Templates: what they add to a prompt, and how that grows."""

import json

from harness import FLOOR, TAV, race, within

PROSE = "The keeper counts the ships, mends the lamp and writes down every storm. " * 5
TEMPLATE = """<%_ var trust{n} = _.get(getvar('stat_data'), 'folk.p{n}.trust', 0); _%>
<%_ if (trust{n} > 50) {{ _%>
<%= charName %> trusts person {n} (<%= trust{n} %>). {prose}
<%_ }} else {{ _%>
<%= charName %> doubts person {n} (<%= trust{n} %>). {prose}
<%_ }} _%>
<%_ for (const item of getvar('stat_data.bag', {{defaults: []}})) {{ _%>
- <%- item %>
<%_ }} _%>
"""
BAG = ["rope", "key"]


def rows(bench):
    for count, most in ((200, 1), (2000, None)):
        commands = [prompt(bench, count, templated) for templated in (True, False)]
        ours, plain = (json.loads(bench.run(command, keep=True)) for command in commands)
        assert ours["messages"] == plain["messages"]
        jobs = [bench.job(*command) for command in (*commands, FLOOR)]
        templated, without, floor = race(*jobs, runs=15 if most else 3)
        name = f"prompt build, {count:,} templated entries"
        yield within(name, templated, 2 * without + floor, "2x the plain prompt + floor", most)
    for name, text in (("one tag", "<%= 1 %>"), ("lodash", "<%= _.sum([1, 2]) %>")):
        job = bench.job(TAV, "template", "render", "--text", text)
        yield bench.over_floor(f"template render, {name}", job, None, runs=15)


def prompt(bench, count, templated):
    """The command for a prompt of so many constant entries: templates, or what they print."""

    def content(n):
        if templated:
            return TEMPLATE.format(n=n, prose=PROSE)
        verb, items = "trusts" if n % 100 > 50 else "doubts", "".join(f"- {one}\n" for one in BAG)
        return f"Mira {verb} person {n} ({n % 100}). {PROSE}\n{items}"

    entries = {
        str(n): {"uid": n, "constant": True, "position": 0, "order": n, "content": content(n)}
        for n in range(count)
    }
    data = {"folk": {f"p{n}": {"trust": n % 100} for n in range(count)}, "bag": BAG}
    scene = {
        "card": {"name": "Mira", "description": PROSE},
        "books": [{"name": "Folk", "book": {"entries": entries}}],
        "chat": [{"is_user": n % 2 == 1, "mes": PROSE} for n in range(20)],
        "variables": {"message": {"stat_data": data}},
        "max_context": 10_000 * count,  # No budget binds, so neither side loads a tokenizer.
    }
    path = bench.folder / f"scene-{count}-{templated}.json"
    path.write_text(json.dumps(scene))
    return TAV, "prompt", "build", "--scene", path
