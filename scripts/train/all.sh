#!/usr/bin/env bash
# Makes the weights in checkpoints/ that are built into `sfd`: the selector, `scan` and `abc`.
#
#   scripts/train/all.sh WORK [STAGE]...
#
# The stages are data, selector, scan, refine and abc, and all run unless some are named. Finished sets and epochs are kept.
# ABC_OBJ, ABC_FEAT and ABC_SPLIT name ABC's archives and the split, and STEP a folder of further parts.
# It needs the packages of scripts/requirements.txt. SFD and CELLS may name programs that are already built.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
mkdir -p "$1"
cd "$1"
shift
[ $# -gt 0 ] || set -- data selector scan refine abc

# Each stage builds anew, since the selector's weights are compiled in.
build() {
  [ -n "${SFD:-}" ] || (cd "$root" && cargo build --release --bin sfd --example cells)
  release=${CARGO_TARGET_DIR:-$root/target}/release
  program=${SFD:-$release/sfd} cells=${CELLS:-$release/examples/cells}
}

sfd() { "$program" "$@"; }

data() {
  local abc=(--obj "$ABC_OBJ" --feat "$ABC_FEAT" --split "$ABC_SPLIT" --noise none)
  sfd prepare abc "${abc[@]}" --out surface --sampling surface --seed 1
  sfd prepare abc "${abc[@]}" --out again --sampling surface --seed 2
  sfd prepare abc "${abc[@]}" --out third --sampling surface --seed 3
  sfd prepare abc "${abc[@]}" --out sparse --sampling surface --points 6000 --seed 5
  sfd prepare abc "${abc[@]}" --out dense --sampling surface --points 30000 --seed 4
  sfd prepare abc "${abc[@]}" --out vertices --points all
  sfd prepare synthetic --out surfaces --count 500 --sampling surface --noise none
  sfd prepare synthetic --out large --count 50 --sampling surface --points 120000 --noise none --seed 7
  sfd prepare synthetic --out parts --count 200 --points all --noise none
  sfd prepare synthetic --out scans --count 200 --sampling scan --seed 1
  sfd prepare synthetic --out depth --count 120 --sampling depth --points 100000 --noise none --seed 1
  sfd prepare synthetic --out smoothed --count 150 --sampling smoothed --points 50000 --noise none --seed 2
  sfd prepare synthetic --out airborne --count 100 --sampling airborne --points 60000 --noise none --seed 3
  sfd prepare synthetic --out mobile --count 100 --sampling mobile --points 60000 --noise none --seed 4
  sfd prepare synthetic --out laser --count 100 --sampling laser --points 60000 --noise none --seed 5
  [ -f sheets/sfd-dataset.json ] || python3 "$root/scripts/train/sheets.py" sheets
  sfd prepare step "$STEP" --out step --sampling surface --noise none
}

train_selector() {
  python3 "$root/scripts/train/selector.py" --cells "$cells" --cache cells "$@" \
    sheets=3 surface=3 dense=0.7 surfaces=1.3 step=1.5 large=0.3 vertices=0.4 parts=0.2 \
    depth=0.9 smoothed=1.4 airborne=1.4 laser=0.9 mobile=1.1
}

selector() {
  train_selector --steps 9000 --out selector.safetensors
  cp selector.safetensors "$root/checkpoints"
}

# Teaches the selector some rare kinds of cloud. The mean of three short runs is steadier than any one.
refine() {
  for seed in 0 1 2; do
    [ -f "rare-$seed/sfd-dataset.json" ] ||
      python3 "$root/scripts/train/sheets.py" "rare-$seed" --rare --count 240 --seed "$seed"
    train_selector --steps 1200 --rate 8e-4 --start selector.safetensors --out "refined-$seed.safetensors" "rare-$seed=4"
  done
  python3 "$root/scripts/train/average.py" "$root/checkpoints/selector.safetensors" refined-?.safetensors
}

# Takes the weights of version 0.1.0, which learned on parts and the generic scanners, through two more cosines.
scan() {
  git -C "$root" show 66d808a:checkpoints/scan.safetensors >start.safetensors
  local common=(--resume --set test=false --set patches.steps=1000 --set patches.per_cloud=12
    --set patches.validation_clouds=4 --data={sheets,scans,depth,smoothed,airborne,laser,mobile}
    --data={surface,surface,surface,again,again,again,dense,dense,surfaces,surfaces,surfaces,step,step,step})
  sfd train scan --out runs/scan "${common[@]}" --data={sheets,scans} \
    --set init=start.safetensors --seed 5 --set epochs=6 --set optimizer.rate=1.5e-3
  sfd train scan --out runs/parts "${common[@]}" --data={third,third,third,sparse,sparse,sparse,surface,again,step} \
    --set init=runs/scan/latest.safetensors --seed 6 --set epochs=4 --set optimizer.rate=8e-4 \
    --set 'noise=["none","none","none",0.06,0.125,0.125,0.125,0.3,0.6,1.2]'
  sfd train calibrate --out runs/calibrated --resume --set test=false --set init=runs/parts/latest.safetensors \
    --data={surface,surfaces}
  rm "$root/checkpoints/scan.safetensors"
  sfd export runs/calibrated --half --out "$root/checkpoints/scan.safetensors"
}

# Teaches the `scan` of version 0.1.0 the paper's labels, and takes the mean of two runs.
abc() {
  git -C "$root" show 66d808a:checkpoints/scan.safetensors >start.safetensors
  sfd prepare synthetic --out more-parts --count 600 --points all --noise none
  local common=(--resume --set test=false --data={vertices,vertices,more-parts})
  sfd train abc --out runs/abc "${common[@]}" --set init=start.safetensors
  sfd train abc --out runs/abc-more "${common[@]}" --set init=runs/abc --set epochs=3 --seed 3 \
    --set optimizer.rate=2e-3 --set 'noise=["none","none","none",0.125,0.125,0.3,0.6,0.6,1.2,1.2]'
  python3 "$root/scripts/train/average.py" mean.safetensors runs/abc/best.safetensors runs/abc-more/latest.safetensors
  sfd train calibrate --out runs/abc-calibrated --resume --set test=false --set init=mean.safetensors \
    --set metric=macro-f1 --data vertices
  rm "$root/checkpoints/abc.safetensors"
  sfd export runs/abc-calibrated --half --out "$root/checkpoints/abc.safetensors"
}

for stage in "$@"; do
  build
  "$stage"
done
