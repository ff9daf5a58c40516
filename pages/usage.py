from research.ui.usage import show_usage

show_usage()
