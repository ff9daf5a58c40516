from research.ui.history import show_history

show_history()
