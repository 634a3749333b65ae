# The drivers that the tests run on. Needs setup.sh.

drivers=${XDG_CACHE_HOME:-$HOME/.cache}/sluice/drivers

# Writes standard input to a file in one step, as another test may be reading it.
replace() { local new=$1.$BASHPID; cat >"$new" && mv "$new" "$1"; }

# Installs a conda-forge package, and registers its library in a folder of its own.
from_conda() {
  local home=$drivers/$1
  if [ ! -e "$home/$3" ]; then
    command -v micromamba >/dev/null || return 1
    say "installing $2"
    micromamba create -q -y -p "$home" --override-channels -c conda-forge "$2" >&2 || return 1
  fi
  mkdir -p "$home/icd" "$home/cxx"
  echo "$home/$3" | replace "$home/icd/driver.icd"
  # The JVM would load the system's older libstdc++ first, and the driver would then fail to load.
  [ -e "$home/cxx/libstdc++.so.6" ] || ln -sf "$home/lib/libstdc++.so.6" "$home/cxx/"
  export OCL_ICD_VENDORS=$home/icd LD_LIBRARY_PATH=$home/cxx
}

from_debian() {
  { if [[ $3 = *.icd ]]; then has_driver "$3"; else [ -e "$3" ]; fi && has_library libOpenCL.so.1; } ||
    install_packages "$2" ocl-icd-libopencl1 || return 1
  mkdir -p "$drivers/$1/icd"
  if [[ $3 = *.icd ]]; then cat "$3"; else echo "$3"; fi | replace "$drivers/$1/icd/driver.icd"
  export OCL_ICD_VENDORS=$drivers/$1/icd
}

together() {
  local name
  mkdir -p "$drivers/$1"
  for name in ${1//+/ }; do
    use_driver "$name" && cp "$OCL_ICD_VENDORS/driver.icd" "$drivers/$1/$name.icd" || return 1
  done
  export OCL_ICD_VENDORS=$drivers/$1
}

# Makes a driver, or several with + between them, all that this shell's children see. It installs them if need be.
use_driver() {
  case "$1" in
    *+*) together "$1" ;;
    pocl) from_debian pocl pocl-opencl-icd /etc/OpenCL/vendors/pocl.icd ;;
    oclgrind) from_debian oclgrind oclgrind /usr/lib/oclgrind/liboclgrind-rt-icd.so ;;
    pocl7) from_conda pocl7 pocl-cpu=7.1 lib/libpocl.so.2.15.0 ;;
    emulator)
      # On a processor newer than itself, the emulator assumes the oldest, and its compiler aborts at vstore_half.
      if grep -qw avx2 /proc/cpuinfo; then export CL_CONFIG_CPU_TARGET_ARCH=core-avx2; fi
      from_conda emulator intel-opencl-rt=2023.2.0 lib/intel-ocl-cpu/libintelocl_emu.so ;;
    intel-cpu) from_conda intel-cpu intel-opencl-rt=2026.2.0 lib/intel-ocl-cpu/libintelocl.so ;;
    rusticl)
      export LP_CL=1 RUSTICL_ENABLE=llvmpipe
      from_debian rusticl mesa-opencl-icd /etc/OpenCL/vendors/rusticl.icd ;;
    # The test bed: in the tests, a stand-in for the vendor's runtime lies over these drivers.
    intel-board | xrt) export SLUICE_TEST_BED=$1; use_driver emulator ;;
    rocm) export SLUICE_TEST_BED=$1; use_driver intel-cpu ;;
    *) say "no driver is called '$1'"; return 1 ;;
  esac
}
