"""SillyTavern's macros: `{{char}}`, `{{if}}`, variables, dice and the clock."""
