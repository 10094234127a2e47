"""The pages below Project, each module with the `urlpatterns` of one panel."""
