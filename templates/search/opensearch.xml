<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ public.title|slice:":16" }}</ShortName>
  <Description>{{ public.title }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Url type="text/html" template="{{ request.scheme }}://{{ request.get_host }}{% url 'public-search' %}?q={searchTerms}&amp;page={startPage?}"/>
  <Url type="application/json" template="{{ request.scheme }}://{{ request.get_host }}{% url 'public-json' %}?q={searchTerms}&amp;page={startPage?}"/>
</OpenSearchDescription>
