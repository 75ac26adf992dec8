#!/usr/bin/env bash
# Makes the weights in checkpoints/ that are built into `sfd`: the selector, `scan` and `abc`.
#
#   scripts/train/all.sh WORK [STAGE]...
#
# The stages are data, selector, scan and abc, and all run unless some are named. Finished sets and epochs are kept.
# ABC_OBJ, ABC_FEAT and ABC_SPLIT name ABC's archives and the split.
# It needs the packages of scripts/requirements.txt. SFD and CELLS may name programs that are already built.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
mkdir -p "$1"
cd "$1"
shift
[ $# -gt 0 ] || set -- data selector scan abc

# Each stage builds anew, since the selector's weights are compiled in.
build() {
  [ -n "${SFD:-}" ] || (cd "$root" && cargo build --release --bin sfd --example cells)
  release=${CARGO_TARGET_DIR:-$root/target}/release
  program=${SFD:-$release/sfd} cells=${CELLS:-$release/examples/cells}
}

sfd() { "$program" "$@"; }

sheets() { [ -f "$1/sfd-dataset.json" ] || python3 "$root/scripts/train/sheets.py" "$1" --mix "$1" --count "$2"; }

# Training goes on from the weights of this commit, whose own copy of this script made them.
start() { git -C "$root" show "f6d949b:checkpoints/$1.safetensors" >"start-$1.safetensors"; }

data() {
  local abc=(--obj "$ABC_OBJ" --feat "$ABC_FEAT" --split "$ABC_SPLIT" --noise none)
  sfd prepare abc "${abc[@]}" --out surface --sampling surface --seed 1
  sfd prepare abc "${abc[@]}" --out again --sampling surface --seed 12
  sfd prepare abc "${abc[@]}" --out sparse --sampling surface --points 6000 --seed 15
  sfd prepare abc "${abc[@]}" --out dense --sampling surface --points 30000 --seed 14
  sfd prepare abc "${abc[@]}" --out vertices --points all
  sfd prepare abc "${abc[@]}" --out meshed-abc --sampling meshed --points 16000
  sfd prepare synthetic --out meshed --count 200 --sampling meshed --points 10000 --noise none --seed 6
  sfd prepare synthetic --out meshed-dense --count 60 --sampling meshed --points 40000 --noise none --seed 8
  sfd prepare synthetic --out surfaces --count 500 --sampling surface --noise none --seed 10
  sfd prepare synthetic --out large --count 40 --sampling surface --points 120000 --noise none --seed 7
  sfd prepare synthetic --out parts --count 400 --points all --noise none --seed 9
  sfd prepare synthetic --out scans --count 150 --sampling scan --seed 1
  sfd prepare synthetic --out depth --count 120 --sampling depth --points 100000 --noise none --seed 1
  sfd prepare synthetic --out smoothed --count 150 --sampling smoothed --points 50000 --noise none --seed 2
  sfd prepare synthetic --out airborne --count 100 --sampling airborne --points 60000 --noise none --seed 3
  sfd prepare synthetic --out mobile --count 100 --sampling mobile --points 60000 --noise none --seed 4
  sfd prepare synthetic --out laser --count 100 --sampling laser --points 60000 --noise none --seed 5
  sheets plain 700
  sheets rare 450
  sheets detail 500
  sheets plates 50
}

selector() {
  start selector
  python3 "$root/scripts/train/selector.py" --cells "$cells" --cache cells --start start-selector.safetensors \
    --steps 7000 --rate 3e-3 --out "$root/checkpoints/selector.safetensors" \
    plain=2.5 rare=2.2 detail=1.6 plates=0.3 surface=2.5 dense=0.7 surfaces=1.5 large=0.3 vertices=0.7 parts=0.4 \
    meshed=1 meshed-abc=0.5 meshed-dense=0.3 depth=0.9 smoothed=1.8 airborne=1.6 laser=0.9 mobile=1.1
}

# Chooses a model's thresholds on the validation clouds, and writes it: finish NAME WEIGHTS FLAG...
finish() {
  sfd train calibrate --out "runs/$1-calibrated" --resume --set test=false --set "init=$2" "${@:3}"
  rm "$root/checkpoints/$1.safetensors"
  sfd export "runs/$1-calibrated" --half --out "$root/checkpoints/$1.safetensors"
}

scan() {
  start scan
  local common=(--resume --set test=false --set patches.per_cloud=12 --set patches.validation_clouds=2)
  sfd train scan --out runs/scan "${common[@]}" --set init=start-scan.safetensors --seed 7 \
    --set epochs=6 --set patches.steps=1000 --set optimizer.rate=1e-3 \
    --set 'noise=["none","none","none",0.06,0.125,0.125,0.3,0.6,0.6,1.2,1.2]' \
    --data={surface,surface,surface,again,again,again,sparse,sparse,dense,dense,surfaces,surfaces,surfaces,surfaces} \
    --data={meshed,meshed,meshed,meshed-abc,meshed-dense,plain,plain,rare,detail,detail} \
    --data={scans,depth,smoothed,airborne,airborne,laser,mobile}
  # That costs a point of F1 on parts, most of which means with the first weights and a gentle run win back.
  python3 "$root/scripts/train/average.py" mean.safetensors start-scan.safetensors runs/scan/latest.safetensors
  sfd train scan --out runs/parts "${common[@]}" --set init=mean.safetensors --seed 8 \
    --set epochs=1 --set patches.steps=1500 --set optimizer.rate=3e-4 \
    --set 'noise=["none","none","none",0.06,0.125,0.125,0.125,0.3,0.6,0.6,1.2]' \
    --data={surface,surface,surface,surface,again,again,again,again,sparse,sparse,sparse,dense,surfaces,surfaces} \
    --data={meshed,meshed,meshed,plain,plain,detail,depth,smoothed,airborne,laser,mobile}
  python3 "$root/scripts/train/average.py" blend.safetensors start-scan.safetensors runs/parts/latest.safetensors{,}
  finish scan blend.safetensors --data surface
}

# More steps validate no better, but its thresholds depend on the selector's estimate of noise.
abc() {
  start abc
  finish abc start-abc.safetensors --set metric=macro-f1 --data vertices
}

for stage in "$@"; do
  build
  "$stage"
done
