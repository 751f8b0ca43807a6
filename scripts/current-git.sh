#!/bin/sh
# current-git.sh DIR: sets up conda-forge's git as DIR/bin/git, unless that is done already. Needs micromamba.
# It is the x86-64 build, so on any other processor it needs Debian, and runs under QEMU.
set -eu
recipe=$(cksum <"$0")
scripts=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?give a folder}"
cd "$1"
dir=$PWD
[ "$(cat ready 2>/dev/null)" != "$recipe $dir" ] || exit 0
rm -rf ready bin git root qemu

CONDA_OVERRIDE_GLIBC=2.28 micromamba create --quiet --yes --prefix "$dir/git" --platform linux-64 \
    --channel conda-forge git=2.56
emulator=
if [ "$(uname -m)" != x86_64 ]; then
    "$scripts/x86-64.sh" libc6
    emulator="\"$dir/qemu/usr/bin/qemu-x86_64-static\" -L \"$dir/root\""
fi

# Git starts more of itself from its exec path, so that must lead here too. Its scripts need no emulator.
mkdir bin
ln -s "$dir"/git/libexec/git-core/git-submodule "$dir"/git/libexec/git-core/git-sh-* bin
cat >bin/git <<END
#!/bin/sh
GIT_EXEC_PATH="$dir/bin" exec $emulator "$dir/git/bin/git" "\$@"
END
chmod +x bin/git
bin/git --version
echo "$recipe $dir" >ready
