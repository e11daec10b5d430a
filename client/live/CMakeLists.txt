find_package(ftxui CONFIG REQUIRED)
pinnion_library(live pinnion_text)
target_link_libraries(pinnion_live PRIVATE ftxui::dom ftxui::screen)
