#!/bin/sh
# windows-python.sh DIR: sets up CPython for Windows under Wine in DIR (2 GB), unless that is done already.
# DIR/wine then runs a Windows program, DIR/wineserver controls its server, and Python is C:\py\python.exe.
# Needs Debian and micromamba. Debian's amd64 Wine is unpacked, not installed. It runs under QEMU on every processor,
# so that Arm and x86-64 take the same path and Wine finds its own libraries.
set -eu
recipe=$(cksum <"$0")
scripts=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?give a folder}"
cd "$1"
dir=$PWD
[ "$(cat ready 2>/dev/null)" != "$recipe $dir" ] || exit 0
rm -rf ready root qemu prefix
"$scripts/x86-64.sh" wine64

# Wine loads its zlib only if the DLL's header marks it as built in, which installing the package would have done.
zlib=root/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll
cp root/usr/x86_64-w64-mingw32/lib/zlib1.dll $zlib
{ printf 'Wine builtin DLL' && head -c 16 /dev/zero; } | dd of=$zlib bs=1 seek=64 conv=notrunc status=none

# Wine starts these two by their paths, so each path must lead through QEMU.
programs=$dir/root/usr/lib/wine
for name in wine64 wineserver64; do
    mv "$programs/$name" "$programs/$name.real"
    cat >"$programs/$name" <<END
#!/bin/sh
exec "$dir/qemu/usr/bin/qemu-x86_64-static" -L "$dir/root" -0 "\$0" "$programs/$name.real" "\$@"
END
    chmod +x "$programs/$name"
done
cp "$programs/wineserver64" "$programs/wineserver"

for pair in wine:wine64 wineserver:wineserver; do
    cat >"${pair%:*}" <<END
#!/bin/sh
export WINEPREFIX="$dir/prefix" WINEDLLOVERRIDES='mscoree,mshtml=' WINEDEBUG=-all WINELOADERNOEXEC=1
export WINELOADER="$programs/wine64" WINESERVER="$programs/wineserver"
exec "$programs/${pair#*:}" "\$@"
END
    chmod +x "${pair%:*}"
done

mkdir -p home
HOME=$dir/home ./wine wineboot --init >/dev/null 2>&1
CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix "$dir/prefix/drive_c/py" --platform win-64 \
    --channel conda-forge python=3.12
# Under Wine, Python cannot start with a plain file as its output.
./wine C:/py/python.exe -c 'import sys; print(sys.platform, sys.version)' </dev/null 2>&1 | grep win32
./wineserver --wait
echo "$recipe $dir" >ready
