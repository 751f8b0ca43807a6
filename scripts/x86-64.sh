#!/bin/sh
# x86-64.sh PACKAGE: unpacks Debian's amd64 build of a package into ./root, and QEMU, which can run it, into ./qemu.
set -eu
dir=$PWD
rm -rf apt
mkdir -p apt/lists/partial apt/archives/partial
touch apt/status

# apt_for ARCHITECTURE ARGS...: apt with lists and a cache of its own, for a machine on which nothing is installed.
apt_for() {
    architecture=$1
    shift
    apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures::="$architecture" \
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1 \
        -o Dir::State="$dir/apt" -o Dir::State::status="$dir/apt/status" -o Dir::Cache="$dir/apt" "$@"
}

# unpack ARCHITECTURE PACKAGE FOLDER: the package and all that it depends on.
unpack() {
    apt_for "$1" update
    apt_for "$1" install -y --download-only --no-install-recommends "$2" >/dev/null
    for package in apt/archives/*.deb; do dpkg -x "$package" "$3"; done
    rm apt/archives/*.deb
}

unpack amd64 "$1" root
unpack "$(dpkg --print-architecture)" qemu-user-static qemu
rm -r apt
mkdir -p root/lib64
ln -sf "$dir/$(find root -path '*/x86_64-linux-gnu/ld-linux-x86-64.so.2')" root/lib64/ld-linux-x86-64.so.2
