#!/bin/sh
# Runs the five headline commands on a scratch copy of this folder. Needs `tav` on the PATH.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$(dirname "$0")/." "$scratch"
cd "$scratch"
unset TAV_USER TAV_AGENT TAV_WORKSPACE TAV_STORY
export TAV_HOME="$scratch/tav" DSH_HOME="$scratch/dsh"

title() { printf '\n# %s\n' "$1"; }
show() { printf '\n$ %s\n' "$1"; eval "$1"; }

title "Cards: edit one in a pipe. The portrait and the lorebook come along."
if command -v jq >/dev/null; then
  show "tav card import mira.png | jq '.data.tags += [\"noir\"]' | tav card export -o noir.png"
else
  show "tav card import mira.png | tav card patch --set tags+=noir | tav card export -o noir.png"
fi
show "tav card diff mira.png noir.png || true"

title "Lore: which entries fire, and why."
show "tav card import noir.png |
    tav lore trigger --card - --text 'Who keeps the lighthouse?' --explain --format table"

title "Memory: take in a chat and dsh's logs, then ask."
show "tav chat import chat.jsonl | tav memory ingest - --format table"
show "tav memory add 'Sam is allergic to shellfish.' --format table"
show "tav memory search 'where is the cellar key?' -k 2 --format table"
show "tav session cat --all | tav memory ingest - --format table"
show "tav memory search --all-workspaces 'what did we decide about irrigation' -k 2 --format table"

title "Dreams: a digest of each dsh session, with secrets masked."
show "tav dream digest --all --mode brief --format table"

title "Preferences: set effort and retries. No other byte of the file changes."
cp dsh/settings.yaml before.yaml
show "tav prefs set my-gateway big --effort max --retries 10 --format table"
show "tav prefs get my-gateway --format jsonl"
show "diff before.yaml dsh/settings.yaml || true"
