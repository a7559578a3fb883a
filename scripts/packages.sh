# shellcheck shell=bash disable=SC2034 # the scripts that source this file use the lists
# Every Debian package that the project needs.

build_packages=(
  cmake flatbuffers-compiler g++ libcli11-dev libdlpack-dev libflatbuffers-dev libhwy-dev libminizip-dev
  libtbb-dev ninja-build nlohmann-json3-dev python3-dev python3-venv zlib1g-dev
)
test_packages=(libboost-context-dev libgmock-dev libgtest-dev libopenblas0-pthread python3-numpy)
java_packages=(openjdk-17-jdk-headless)
java_test_packages=(junit5)
consumer_packages=(dpkg-dev file git pkgconf)
lint_packages=(clang-format-14 clang-tidy-14 git shellcheck)
fuzz_packages=(clang-14 libclang-rt-14-dev)
clang_packages=(clang-14)
aarch64_packages=(g++-aarch64-linux-gnu qemu-user)
arm64_libraries=(
  libdlpack-dev libgmock-dev libgtest-dev libhwy-dev libhwy1 libminizip-dev libminizip1
  libtbb-dev libtbb12 libtbbbind-2-5 libtbbmalloc2 zlib1g zlib1g-dev
)

# install_packages PACKAGE...: installs those that are missing.
install_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Install its equivalents of: $*" >&2
    return 1
  fi
  for package; do
    [[ $(dpkg-query --show --showformat '${db:Status-Abbrev}' "$package" 2>/dev/null) == ?i* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  # One unreachable source need not matter; the install fails if it does.
  "${as_root[@]}" apt-get update --quiet || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --quiet --yes --no-install-recommends "${missing[@]}"
}

# unpack_packages ARCHITECTURE DIRECTORY PACKAGE...: with package lists of its own, so that the system is left alone.
unpack_packages() (
  local architecture=$1 directory=$2 options archive
  shift 2
  downloads=$(mktemp -d)
  trap 'rm -r "$downloads"' EXIT
  mkdir -p "$directory" "$downloads/lists/partial"
  options=(
    -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" -o "APT::Sandbox::User=$(id -un)"
    -o "Dir::State=$downloads" -o Dir::State::status=/dev/null -o "Dir::Cache=$downloads"
  )
  apt-get "${options[@]}" update || true # as above
  (cd "$downloads" && apt-get "${options[@]}" download "$@")
  for archive in "$downloads"/*.deb; do dpkg-deb --extract "$archive" "$directory"; done
)
