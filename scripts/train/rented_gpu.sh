#!/usr/bin/env bash
# The paper's main table on a rented machine, with no network: checks the card against the CPU, trains and tests a model
# for each noise level, exports them, and writes OUT/report.md.
#
# After MINUTES it stops with status 75, having lost at most an epoch or one model's test. The same command goes on
# from there, also on another machine. Any OPTION is for `sfd experiment`, as in --seeds 3.
set -euo pipefail

usage() {
  echo "usage: [DEVICE=cuda|wgpu|cpu] $0 SFD DATA OUT MINUTES [OPTION...]" >&2
  exit 2
}
[ $# -ge 4 ] && [[ $4 =~ ^[0-9]*\.?[0-9]+$ ]] || usage
sfd=$1 data=$2 out=$3 device=${DEVICE:-cuda}
limit=$(LC_ALL=C awk -v minutes="$4" 'BEGIN { printf "%.0f", 60 * minutes }')
shift 4
TIMED_OUT=124 UNFINISHED=75

clouds=("$data"/noise_none/*.*)
if [ ! -f "${clouds[0]}" ]; then
  echo "$data has no clouds in noise_none; \`sfd prepare abc\` makes a set" >&2
  exit 1
fi
mkdir -p "$out/models"
card=$device step=- inference=- agreement="not checked"

# Runs sfd for as long as there is time. It deletes its half-written files when it is told to end.
timed() {
  [ "$SECONDS" -lt "$limit" ] || return $TIMED_OUT
  timeout --foreground $((limit - SECONDS)) "$sfd" "$@"
}

# Adds this sitting to the report, however it ends.
report() {
  local status=$? outcome
  case $status in
    0) outcome=finished ;;
    "$TIMED_OUT") outcome="out of time" status=$UNFINISHED ;;
    *) outcome=failed ;;
  esac
  echo "| $(date -u '+%F %R') | $card | $agreement | $step | $inference | $SECONDS s | $outcome |" >>"$out/sittings.txt"
  {
    echo "# Sittings"
    echo
    echo "| ended (UTC) | card | against the CPU | step of 16 × 500 | scoring a cloud | time | outcome |"
    echo "| --- | --- | --- | --- | --- | --- | --- |"
    cat "$out/sittings.txt"
    echo
    [ ! -f "$out/noise/report.md" ] || sed '/^!\[/s|](|](noise/|' "$out/noise/report.md"
  } >"$out/report.md"
  echo "$outcome: see $out/report.md"
  [ $status != $UNFINISHED ] || echo "run the same command again to go on"
  exit $status
}
trap report EXIT
trap 'exit 130' INT TERM HUP

# `sfd time` prints "CARD: SECONDS s, or ...", and on a GPU a line for each network that it compared with the CPU.
timing='^(.*): ([0-9.]+ s), or '
checked=$(timed time step "${clouds[0]}" --device "$device" --repeats 3)
[[ $(head -n 1 <<<"$checked") =~ $timing ]]
card=${BASH_REMATCH[1]} step=${BASH_REMATCH[2]}
agreement=$(tail -n +2 <<<"$checked" | paste -sd ';' | sed 's/;/; /g')
if [[ $agreement == *"TOO MUCH"* ]]; then
  echo "$card does not give the CPU's results, so nothing was trained: $agreement" >&2
  exit 1
fi
agreement=${agreement:-it is the CPU}
checked=$(timed time inference "${clouds[0]}" --device "$device" --repeats 3)
[[ $(head -n 1 <<<"$checked") =~ $timing ]]
inference=${BASH_REMATCH[2]}

timed experiment noise --data "$data" --out "$out/noise" --device "$device" "$@"

for run in "$out"/noise/*/seed-*; do
  name=$(basename "$(dirname "$run")")-$(basename "$run")
  for format in safetensors onnx; do
    timed export "$run" --out "$out/models/$name.$format"
  done
done
