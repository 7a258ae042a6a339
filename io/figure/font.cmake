# The text of figures: stb_truetype, which is one header, and a font that font.cpp embeds.

find_path(STB_INCLUDE stb_truetype.h PATH_SUFFIXES stb)
find_file(RECON_FONT DejaVuSans.ttf PATHS /usr/share/fonts /usr/local/share/fonts
          PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts dejavu truetype TTF)
if(NOT STB_INCLUDE OR NOT RECON_FONT)
  message(WARNING "Figures will have no text: found no stb_truetype.h or no DejaVuSans.ttf. Install "
                  "libstb-dev and fonts-dejavu-core, or set STB_INCLUDE and RECON_FONT.")
  return()
endif()
target_include_directories(recon_io SYSTEM PRIVATE ${STB_INCLUDE})
set_source_files_properties(figure/font.cpp PROPERTIES COMPILE_DEFINITIONS RECON_FONT="${RECON_FONT}"
                            OBJECT_DEPENDS ${RECON_FONT})

# The font holds its own licence. Packages also carry it as text, where the system has that.
find_file(RECON_FONT_LICENCE NAMES copyright LICENSE NO_DEFAULT_PATH
          PATHS /usr/share/doc/fonts-dejavu-core /usr/share/licenses/dejavu-sans-fonts)
if(RECON_FONT_LICENCE AND RECON_PYTHON)
  install(FILES ${RECON_FONT_LICENCE} DESTINATION usct_recon RENAME LICENSE.DejaVu)
elseif(RECON_FONT_LICENCE)
  include(GNUInstallDirs)
  install(FILES ${RECON_FONT_LICENCE} TYPE DOC RENAME LICENSE.DejaVu)
endif()
