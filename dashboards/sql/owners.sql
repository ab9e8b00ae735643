SELECT DISTINCT toString({{template "owner"}}) AS whose FROM windows WHERE {{template "overlaps"}} ORDER BY whose
