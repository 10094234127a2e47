"""The pages below Admin, each module with the `urlpatterns` of one panel."""
