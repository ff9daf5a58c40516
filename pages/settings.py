from research.ui.settings import show_settings

show_settings()
