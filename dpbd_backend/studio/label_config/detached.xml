<!-- dpbd: Label Studio will not let these controls go, as annotations use them -->
<View style="display: none">
  {% for control in controls %}
  {{ control | safe }}
  {% endfor %}
</View>
<!-- dpbd: end of hidden controls -->
