# Writes commit.h. In an archive that git made, the placeholder below has become the commit.
set(commit "$Format:%h$")
if(commit MATCHES "^[$]")
  set(commit "")
  # Without this test, a copy that lies inside some other checkout would get that one's commit.
  if(EXISTS ${SOURCE}/.git)
    execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12 --exclude=*
      OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
endif()
file(CONFIGURE OUTPUT commit.h CONTENT "#define LOCKSTEP_VERSION \"${VERSION}\"\n#define LOCKSTEP_COMMIT \"${commit}\"\n")
