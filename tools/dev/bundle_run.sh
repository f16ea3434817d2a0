#!/usr/bin/env bash
# The `run` script of a bundle.
set -u

usage() {
  cat <<'TEXT'
usage: run test [OPTION...] [NAME...]   the test programs with NAME in their name, side by side
         --passes LIST   of cpu, cuda, cuda_portable, webgpu and webgpu_baseline (default: all but cpu)
         --filter GLOB   a GoogleTest filter
         --logs DIR      where each program's output goes (default: logs, beside this script)
         --jobs N        programs at a time (default: the number of cores)
         --timeout S     seconds for each program (default: 300)
       run bench [REGEX [OPTION...]]    the benchmarks whose names match
       run report [OPTION...]           every benchmark beside the host's peers; see its --help
       run demo [FILE [OPTION...]]      the demo
       run python [ARGUMENT...]         the host's python3 with trine; see source/bench/yardstick
       run mpirun -n N PROGRAM [ARG...] ranks on this host, by the bundle's MPI or else the host's
       run exec PROGRAM [ARGUMENT...]   any command, with bin/ and the Vulkan driver set up
TEXT
  exit "$1"
}

here=$(cd "$(dirname "$0")" && pwd)
export PATH=$here/bin:$PATH TRINE_SOURCE_DIR=$here/source

# Lists the host's files of a kind, one of each name, wherever containers and systems put them.
host_files() {
  for file in {/etc,/usr/local/share,/usr/share,/usr/local/nvidia/share}/"$1"/*.json; do
    [ -f "$file" ] && echo "$file"
  done | awk -F/ '!seen[$NF]++' | paste -sd:
}

set_up_vulkan() {
  local drivers vendors
  drivers=$(host_files vulkan/icd.d)
  vendors=$(host_files glvnd/egl_vendor.d)
  [ -z "$drivers" ] || export VK_DRIVER_FILES=${VK_DRIVER_FILES:-$drivers}
  [ -z "$vendors" ] || export __EGL_VENDOR_LIBRARY_FILENAMES=${__EGL_VENDOR_LIBRARY_FILENAMES:-$vendors}
  if [ "$(PATH=$PATH:/sbin ldconfig -p | grep -cE 'lib(EGL|Xext)\.so\.[0-9]')" -lt 2 ]; then
    export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/graphics
  fi
}

# Runs one program in one pass and prints a line about it. Marks a failure with a file.
run_one() {
  local program=$1 pass=$2 log=$logs/$1.$2.log began=$SECONDS status verdict
  shift 2
  env "$@" timeout -k 5 "$limit" "$here/bin/$program" >"$log" 2>&1
  status=$?
  case $status in
    0) verdict=ok ;;
    124 | 137) verdict=TIMEOUT ;;
    *) verdict="FAILED($status)" ;;
  esac
  [ $status = 0 ] || touch "$log.failed"
  printf '%-11s %-26s %-16s %4d s  %s\n' "$verdict" "$program" "$pass" $((SECONDS - began)) \
    "$(sed -n 's/^tests: //p' "$log")"
}

show_failure() {
  echo "--- $1"
  { grep -A5 -m3 -E 'Failure$' "$1" || tail -n 6 "$1"; } | cut -c1-200
  grep -E '^\[  FAILED  \] .* ms\)$' "$1" | head -n 8 | cut -c1-200
}

run_tests() {
  local passes=cuda,cuda_portable,webgpu,webgpu_baseline jobs names=() started=0 failed=0
  jobs=$(nproc) logs=$here/logs limit=300
  while [ $# -gt 0 ]; do
    case $1 in
      --passes) passes=${2:?} && shift ;;
      --filter) export GTEST_FILTER=${2:?} && shift ;;
      --logs) logs=${2:?} && shift ;;
      --jobs) jobs=${2:?} && shift ;;
      --timeout) limit=${2:?} && shift ;;
      -*) usage 2 ;;
      *) names+=("$1") ;;
    esac
    shift
  done
  mkdir -p "$logs" && rm -f "$logs"/test_*.log "$logs"/test_*.log.failed
  while read -r -a words; do
    [[ -x $here/bin/${words[0]} && ,$passes, == *,${words[1]},* ]] || continue
    [[ ${words[0]} =~ ($(IFS='|' && echo "${names[*]:-.}")) ]] || continue
    while [ "$(jobs -rp | wc -l)" -ge "$jobs" ]; do wait -n; done
    run_one "${words[@]}" </dev/null &
    started=$((started + 1))
  done <"$here/passes.txt"
  wait
  [ $started -gt 0 ] || { echo "no test program matches these names and passes" && exit 2; }
  grep -h '^skipped: ' "$logs"/test_*.log | sort -u | cut -c1-200
  for mark in "$logs"/test_*.log.failed; do
    [ -f "$mark" ] && failed=$((failed + 1)) && show_failure "${mark%.failed}"
  done
  echo "took $SECONDS s; the logs are in $logs"
  echo "$((started - failed)) passed, $failed failed"
  [ $failed = 0 ]
}

run_ranks() {
  if [ ! -e "$here/bin/libtrine_mpi.so" ]; then
    mpicxx -O2 -shared -fPIC "$here/bin/trine_mpi/bridge.cpp" -o "$here/bin/libtrine_mpi.so" ||
      { echo "this host has no MPI to build against; make the bundle with --mpi" && exit 2; }
  fi
  export PYTHONPATH=$here/python${PYTHONPATH:+:$PYTHONPATH}
  HYDRA_IFACE=${HYDRA_IFACE:-lo} UCX_NET_DEVICES=${UCX_NET_DEVICES:-lo} exec mpirun "$@"
}

set_up_vulkan
command=${1:-}
shift
case $command in
  test) run_tests "$@" ;;
  bench) exec trine_bench ${1:+"--benchmark_filter=$1"} "${@:2}" ;;
  report) PYTHONPATH=$here/python:$here/source${PYTHONPATH:+:$PYTHONPATH} exec python3 -m bench.report "$@" ;;
  demo) exec correlate "$@" ;;
  python) PYTHONPATH=$here/python${PYTHONPATH:+:$PYTHONPATH} exec python3 "$@" ;;
  mpirun) run_ranks "$@" ;;
  exec) exec "$@" ;;
  -h | --help) usage 0 ;;
  *) usage 2 ;;
esac
