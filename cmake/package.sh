# shellcheck shell=bash
# Sourced by ./dev.

# Builds deploy/recipe.yaml against the very packages of the environment in which the tests ran.
package() {
  local device builder outside=$PATH pins=out/conda/pins.json
  device=$(device)
  activate "$device"
  activate_tools
  # An earlier index would keep the checksum of an earlier package of the same name.
  rm -f out/conda/*/repodata.json
  mkdir -p out/conda
  jq -s --arg device "$device" 'map({(.name): ["==\(.version) \(.build)"]}) | add + {device: [$device]}' \
    "$CONDA_PREFIX"/conda-meta/*.json >$pins
  [[ $device == cpu ]] || export CONDA_OVERRIDE_CUDA=13.0
  builder=$(command -v rattler-build)
  # Without the environment on PATH, so that the recipe has to name all that it needs.
  PATH=$outside "$builder" build --recipe deploy/recipe.yaml --variant-config $pins \
    --output-dir out/conda "$@"
}
