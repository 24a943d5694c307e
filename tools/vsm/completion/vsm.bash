# shellcheck shell=bash disable=SC1090
source <(vsm completion bash)
