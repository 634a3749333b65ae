# Functions that install and build. The caller sets $root. All messages go to standard error.

say() { echo "sluice: $*" >&2; }

# Installs Debian or Ubuntu packages.
install_packages() {
  say "installing $*"
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  { "${sudo[@]}" apt-get update -qq &&
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"; } >&2
}

# Succeeds if a library, given by its path or its name, is there to be loaded.
has_library() {
  local folder
  while read -r folder; do
    [ ! -f "$folder/$1" ] || return 0
  done < <(tr : '\n' <<<":${LD_LIBRARY_PATH:-}"; PATH=$PATH:/sbin ldconfig -p | sed -n 's#.*=> \(.*\)/.*#\1#p' | sort -u)
  return 1
}

# A removed driver leaves its .icd file behind, so the file alone says nothing.
has_driver() {
  local file
  for file in "$@"; do
    [ ! -s "$file" ] || ! has_library "$(tr -d '[:space:]' <"$file")" || return 0
  done
  return 1
}

need_driver() {
  [ -z "${OCL_ICD_VENDORS:-}" ] && [ "$(uname)" = Linux ] || return 0
  if ! has_driver /etc/OpenCL/vendors/*.icd; then
    say "this machine has no OpenCL platform, so PoCL will be its device"
    install_packages pocl-opencl-icd ocl-icd-libopencl1 || say "could not install PoCL; see './sluice doctor'"
  elif ! has_library libOpenCL.so.1; then
    install_packages ocl-icd-libopencl1 || say "could not install the OpenCL loader; see './sluice doctor'"
  fi
}

maven() {
  command -v "${JAVA_HOME:+$JAVA_HOME/bin/}javac" >/dev/null || install_packages default-jdk-headless
  command -v mvn >/dev/null || install_packages maven
  (cd "$root" && mvn -B --no-transfer-progress -Dstyle.color=never "$@")
}

tools=${XDG_CACHE_HOME:-$HOME/.cache}/sluice/tools

# Installs a conda-forge package in a folder of $tools, unless a file of it is there: tool_from_conda FOLDER FILE ARGUMENTS...
tool_from_conda() {
  [ ! -e "$tools/$1/$2" ] || return 0
  command -v micromamba >/dev/null || return 1
  say "installing $3"
  micromamba create -q -y -p "$tools/$1" --override-channels -c conda-forge "${@:3}" >&2
}

# Prints the home of an installed JDK that has at least some version.
find_jdk() {
  local home
  for home in "${JAVA_HOME:-}" /usr/lib/jvm/* "$tools/jdk25/lib/jvm"; do
    if [ -x "$home/bin/javac" ] && [ -f "$home/release" ] && [ "$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$home/release")" -ge "$1" ]; then
      echo "$home"
      return
    fi
  done
  return 1
}

# Prints the home of a JDK 25 or later, and installs one if need be.
need_jdk25() { find_jdk 25 || { tool_from_conda jdk25 lib/jvm/bin/javac openjdk=25 && find_jdk 25; }; }

# Succeeds if the first path is missing, or older than anything under the others.
outdated() { [ ! -e "$1" ] || [ -n "$(find "${@:2}" -newer "$1" -print -quit)" ]; }

# Runs a command under a lock, as several copies of the script may start at once.
alone() {
  mkdir -p "$root/target"
  (if command -v flock >/dev/null; then flock 9; fi; "$@") 9>"$root/target/.lock" >&2
}

build_now() {
  if outdated "$root/target/.built" "$root/src/main" "$root/pom.xml"; then
    say "building"
    maven -q -Dmaven.test.skip package && touch "$root/target/.built"
  fi
}

build() { alone build_now; }

build_benchmarks() {
  build
  if outdated "$root/benchmarks/target/lib/benchmarks.jar" "$root/benchmarks/src" "$root/benchmarks/pom.xml" "$root/target/.built"; then
    say "building the benchmarks"
    alone maven -q -Dmaven.test.skip install
    alone maven -q -f benchmarks/pom.xml package
  fi
}
